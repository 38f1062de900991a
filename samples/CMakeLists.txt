# The model alone, which the benchmark of that name also runs.
add_library(football_model STATIC football/model.cpp)
target_include_directories(football_model PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(football_model PUBLIC modelc::modelc)

add_library(football_data STATIC football/dates.cpp football/results_file.cpp football/simulation.cpp)
target_link_libraries(football_data PUBLIC football_model modelc_csv PRIVATE Boost::headers ICU::uc fmt::fmt)

add_executable(football football/main.cpp)
target_link_libraries(football PRIVATE football_data fmt::fmt)
set_target_properties(football PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The models for `modelc run` are C++ too. Compiling them as that lets clang-tidy check them.
file(GLOB csoft_models CONFIGURE_DEPENDS csoft/*.cpp)
add_library(csoft_samples OBJECT EXCLUDE_FROM_ALL ${csoft_models})
target_link_libraries(csoft_samples PRIVATE modelc::modelc)

# Each file in this folder is one program.
file(GLOB programs CONFIGURE_DEPENDS *.cpp)
add_custom_target(samples)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE modelc::modelc)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_dependencies(samples ${name})
endforeach()
target_link_libraries(skill_through_time PRIVATE football_data fmt::fmt)
