find_package(doctest 2.4 CONFIG REQUIRED)

cmake_path(SET shared_dir NORMALIZE ${PROJECT_SOURCE_DIR}/../shared)
set(cache_dir ${PROJECT_BINARY_DIR}/program-cache)

# The tests spend their time in the library and the compiler, so more optimisation would only slow their build.
add_compile_options($<$<CONFIG:Release>:-O1>)

add_library(test_main OBJECT main.cpp)
target_compile_features(test_main PUBLIC cxx_std_20)
target_compile_definitions(test_main
  PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS MODELC_SHARED_DIR="${shared_dir}"
  PRIVATE MODELC_TEST_CACHE_DIR="${cache_dir}")
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_main PUBLIC doctest::doctest)

# Each folder is one executable, FOLDER_tests. Each *_test.cpp in it is one CTest test, so that they run in parallel.
set(folders runtime operators transforms modelc models frontend csoft sampling export cli)
if(MODELC_BUILD_SAMPLES)
  list(APPEND folders samples benchmarks)
endif()
foreach(folder IN LISTS folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_main modelc::modelc fmt::fmt Eigen3::Eigen Threads::Threads)
  modelc_precompile(${folder}_tests)
  # These only state models and call the library, and build three times as fast unoptimised. Their oracles do compute.
  if(folder MATCHES "^(models|cli|sampling|export|modelc)$")
    target_compile_options(${folder}_tests PRIVATE -O0)
  endif()
  list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
  foreach(source IN LISTS sources)
    string(REGEX REPLACE "_test\\.cpp$" "" name ${source})
    add_test(NAME ${name} COMMAND ${folder}_tests --source-file=*/${source})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900)
  endforeach()
endforeach()

set_source_files_properties(models/doubts_test.cpp models/support/grid.cpp models/support/league.cpp models/support/oracle.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1> SKIP_PRECOMPILE_HEADERS ON)

target_compile_definitions(operators_tests PRIVATE MODELC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

target_link_libraries(modelc_tests PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
set_tests_properties(modelc/read_network_answers PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: there is no")

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_test(NAME wide_calls COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wide_calls.sh
    $<TARGET_FILE:modelc_runtime> $<TARGET_FILE:modelc_modelc>)
endif()

add_subdirectory(exported)

target_compile_definitions(frontend_tests PRIVATE MODELS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/frontend/models")
# std::stable_sort uses a deprecated function of its own library.
target_compile_options(frontend_tests PRIVATE -Wno-deprecated-declarations)
add_dependencies(frontend_tests modelc_csoft)

# Change the seed to try other programs.
set(MODELC_GENERATED_MODELS "1;40" CACHE STRING "The first seed and the number of the generated Csoft models")
set(generated_models ${CMAKE_CURRENT_BINARY_DIR}/generated_models.hpp)
add_executable(csoft_generator csoft_generator/main.cpp)
target_compile_features(csoft_generator PRIVATE cxx_std_20)
target_link_libraries(csoft_generator PRIVATE fmt::fmt)
add_custom_command(OUTPUT ${generated_models} DEPENDS csoft_generator
  COMMAND csoft_generator ${MODELC_GENERATED_MODELS} ${generated_models})
target_sources(csoft_tests PRIVATE ${generated_models})
target_include_directories(csoft_tests SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(csoft_tests PRIVATE csoft)
target_compile_definitions(csoft_tests PRIVATE GENERATED_MODELS="${generated_models}")
add_dependencies(csoft_tests modelc_csoft)
add_dependencies(sampling_tests modelc_csoft)
target_link_libraries(sampling_tests PRIVATE nlohmann_json::nlohmann_json)
set_tests_properties(sampling/posteriors PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: there is no")
target_compile_definitions(sampling_tests PRIVATE MODELC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

target_link_libraries(cli_tests PRIVATE modelc_commands modelc_csv nlohmann_json::nlohmann_json)
target_compile_definitions(cli_tests PRIVATE MODELC_PROGRAM="$<TARGET_FILE:modelc_cli>")
set_source_files_properties(cli/ranks_test.cpp PROPERTIES COMPILE_DEFINITIONS MODELC_MPIRUN="${MODELC_MPIRUN}")
# Open MPI leaks, in modules that it has unloaded, so that no suppression can name them.
set(without_leak_check ASAN_OPTIONS=detect_leaks=0)
set_tests_properties(cli/ranks PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: there is no" ENVIRONMENT ${without_leak_check})
add_dependencies(cli_tests modelc_cli)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}" MATCHES "-fsanitize=address")
  set_source_files_properties(cli/faults_test.cpp PROPERTIES COMPILE_DEFINITIONS MODELC_SANITIZED)
endif()

if(MODELC_BUILD_SAMPLES)
  target_link_libraries(samples_tests PRIVATE football_data)
  target_compile_definitions(samples_tests PRIVATE
    FOOTBALL_PROGRAM="$<TARGET_FILE:football>" SAMPLES_DIR="$<TARGET_FILE_DIR:two_coins>")
  add_dependencies(samples_tests football samples)
  set_tests_properties(samples/international_results PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: there is no")

  target_compile_definitions(benchmarks_tests PRIVATE BENCH_PROGRAM="$<TARGET_FILE:bench>")
  add_dependencies(benchmarks_tests bench)

  add_subdirectory(fuzz)
endif()

add_subdirectory(package)
