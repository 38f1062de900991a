set(own_program ${CMAKE_CURRENT_SOURCE_DIR}/user/scales.cpp)
set(api_programs heights.cpp gates.cpp ratings.cpp chain.cpp mixture.cpp)
list(TRANSFORM api_programs PREPEND ${shared_dir}/api/)

foreach(compiler g++-12 clang++-19)
  set(check ${CMAKE_CURRENT_SOURCE_DIR}/check_package ${PROJECT_BINARY_DIR} ${compiler})
  add_test(NAME package/user/${compiler} COMMAND ${check} ${own_program} ${PROJECT_SOURCE_DIR}/samples/own_factor.cpp)
  add_test(NAME package/api/${compiler} COMMAND ${check} ${api_programs})
  add_test(NAME package/export/${compiler} COMMAND ${check} ${CMAKE_CURRENT_SOURCE_DIR}/user/exported.cpp)
  set_tests_properties(package/api/${compiler} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# Never built here: it gives clang-tidy and editors the files' compile commands.
add_library(package_user OBJECT EXCLUDE_FROM_ALL ${own_program} user/exported.cpp)
target_link_libraries(package_user PRIVATE exported_triangle exported_weighing)

foreach(page tutorial ready-models command-line)
  add_test(NAME docs/${page}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_docs $<TARGET_FILE:modelc_cli> ${PROJECT_SOURCE_DIR}/docs/${page}.md)
  set_tests_properties(docs/${page} PROPERTIES ENVIRONMENT MODELC_CACHE_DIR=${cache_dir})
endforeach()
