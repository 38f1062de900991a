add_library(bench_measure STATIC example_inputs.cpp measure.cpp table.cpp)
target_link_libraries(bench_measure PUBLIC modelc::modelc fmt::fmt)

add_executable(bench main.cpp example_workloads.cpp learning_workloads.cpp workloads.cpp)
target_link_libraries(bench PRIVATE bench_measure football_model)
modelc_precompile(bench)
set_target_properties(bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(bench_csoft main.cpp csoft_workloads.cpp)
target_compile_definitions(bench_csoft PRIVATE MODELC_CSOFT_WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}/csoft")
target_link_libraries(bench_csoft PRIVATE bench_measure)
add_dependencies(bench_csoft modelc_csoft)
set_target_properties(bench_csoft PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_executable(bench_particles particles.cpp)
target_compile_definitions(bench_particles PRIVATE MODELC_PARTICLE_WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}/particles")
target_link_libraries(bench_particles PRIVATE bench_measure)
add_dependencies(bench_particles modelc_csoft)
set_target_properties(bench_particles PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The models are C++ too. Compiling them as that lets clang-tidy check them.
file(GLOB csoft_models CONFIGURE_DEPENDS csoft/*.cpp particles/*.cpp)
add_library(bench_csoft_models OBJECT EXCLUDE_FROM_ALL ${csoft_models})
target_link_libraries(bench_csoft_models PRIVATE modelc::modelc)

# Apart, because the libraries that read files would count towards the other workloads' memory.
add_executable(bench_network network.cpp)
target_link_libraries(bench_network PRIVATE bench_measure nlohmann_json::nlohmann_json)
set_target_properties(bench_network PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(MODELC_BENCH_EXPORT_FLAGS "" CACHE STRING "Flags for the model that bench_export times, such as -march=native")
add_executable(football_exporter football_exporter.cpp)
target_link_libraries(football_exporter PRIVATE football_model)
modelc_add_model(exported_football EXPORTER football_exporter)
target_compile_options(exported_football PRIVATE ${MODELC_BENCH_EXPORT_FLAGS})
add_executable(bench_export export.cpp table.cpp)
target_link_libraries(bench_export PRIVATE exported_football football_model fmt::fmt)
set_target_properties(bench_export PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
