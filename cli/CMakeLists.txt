find_package(CLI11 2.1 CONFIG REQUIRED)

# All but the options, so that tests can call it.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources main.cpp command_line.cpp)
add_library(modelc_commands STATIC ${sources})
target_include_directories(modelc_commands PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(modelc_commands PUBLIC modelc::modelc modelc_csv fmt::fmt
                                      PRIVATE ICU::uc nlohmann_json::nlohmann_json)
modelc_precompile(modelc_commands)

# The program finds the ready models from its own folder, so an installation can be moved.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/modelc)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/models ${PROJECT_BINARY_DIR}/share/modelc/models SYMBOLIC)
cmake_path(SET installed_data NORMALIZE ${CMAKE_INSTALL_BINDIR}/../share/modelc)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/models DESTINATION ${installed_data})
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME modelc)

add_executable(modelc_cli main.cpp command_line.cpp)
target_compile_definitions(modelc_cli PRIVATE MODELC_VERSION="${PROJECT_VERSION}")
target_link_libraries(modelc_cli PRIVATE modelc_commands CLI11::CLI11)
set_target_properties(modelc_cli PROPERTIES OUTPUT_NAME modelc RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set_target_properties(modelc_cli PROPERTIES EXPORT_NAME cli)
add_executable(modelc::cli ALIAS modelc_cli)
install(TARGETS modelc_cli EXPORT modelc-targets)
add_dependencies(modelc_cli modelc_csoft)
