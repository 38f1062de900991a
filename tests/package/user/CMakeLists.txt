# A user's project. It builds each file of SOURCES as a program.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

find_package(modelc 0.1 REQUIRED)

# What exported.cpp uses.
if(SOURCES MATCHES "/exported\\.cpp")
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Werror -Wno-missing-field-initializers)
  add_executable(exporter ../../exported/exporter.cpp)
  target_link_libraries(exporter PRIVATE modelc::modelc)
  modelc_add_model(exported_triangle EXPORTER exporter OPTIONS triangle)
  modelc_add_model(exported_weighing SOURCE ../../exported/weighing.cpp CLASS exported::Weighing)
  link_libraries(exported_triangle exported_weighing)
endif()

foreach(source IN LISTS SOURCES)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE modelc::modelc)
  target_compile_options(${name} PRIVATE -Wall -Wextra)
endforeach()
