# A user's project, made of the manual's examples. check_code builds a copy of it, beside the files that they show.
cmake_minimum_required(VERSION 3.25)
project(manual LANGUAGES CXX)

add_executable(app app.cpp)
target_include_directories(app PRIVATE ${BLOCKS})
include(${BLOCKS}/install/top-1.cmake)
include(${BLOCKS}/export/from-csoft-1.cmake)

include(${BLOCKS}/export/from-the-variable-api-1.cmake)
target_include_directories(export_ratings PRIVATE ${BLOCKS})
target_link_libraries(app PRIVATE ratings)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  include(${BLOCKS}/export/building-2.cmake)
endif()

add_executable(readme ${BLOCKS}/README/top-2.cpp)
target_link_libraries(readme PRIVATE modelc::modelc)
