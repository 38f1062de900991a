# A user's project that builds modelc inside itself.
cmake_minimum_required(VERSION 3.25)
project(fetch LANGUAGES CXX)

add_executable(app ${BLOCKS}/README/top-2.cpp)
include(${BLOCKS}/install/fetchcontent-1.cmake)
