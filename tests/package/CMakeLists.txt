set(own_program ${CMAKE_CURRENT_SOURCE_DIR}/user/scales.cpp)
set(api_programs heights.cpp gates.cpp ratings.cpp chain.cpp mixture.cpp)
list(TRANSFORM api_programs PREPEND ${shared_dir}/api/)

# A program that links an instrumented library needs the same sanitizers, and their compiler.
string(REGEX MATCH "-fsanitize=[a-z,]+" sanitizers "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}")
set(compilers clang++-19)
if(NOT sanitizers)
  list(APPEND compilers g++-12)
endif()

foreach(compiler IN LISTS compilers)
  set(check ${CMAKE_CURRENT_SOURCE_DIR}/check_package ${PROJECT_BINARY_DIR} ${compiler})
  add_test(NAME package/user/${compiler} COMMAND ${check} ${own_program} ${PROJECT_SOURCE_DIR}/samples/own_factor.cpp)
  add_test(NAME package/api/${compiler} COMMAND ${check} ${api_programs})
  add_test(NAME package/export/${compiler} COMMAND ${check} ${CMAKE_CURRENT_SOURCE_DIR}/user/exported.cpp)
  set_tests_properties(package/api/${compiler} PROPERTIES SKIP_RETURN_CODE 77)
  set_tests_properties(package/user/${compiler} package/api/${compiler} package/export/${compiler}
    PROPERTIES ENVIRONMENT CXXFLAGS=${sanitizers})
endforeach()

# Never built here: it gives clang-tidy and editors the files' compile commands.
add_library(package_user OBJECT EXCLUDE_FROM_ALL ${own_program} user/exported.cpp)
target_link_libraries(package_user PRIVATE exported_triangle exported_weighing)

add_test(NAME docs/commands COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_commands $<TARGET_FILE:modelc_cli>)
add_test(NAME docs/code COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_code ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
set_tests_properties(docs/commands docs/code PROPERTIES
  ENVIRONMENT "MODELC_CACHE_DIR=${cache_dir};MODELC_MPIRUN=${MODELC_MPIRUN};CXXFLAGS=${sanitizers}")
set_property(TEST docs/commands APPEND PROPERTY ENVIRONMENT ${without_leak_check})
