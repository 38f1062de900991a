# modelc-csoft reads a Csoft model with Clang and writes its syntax. No other target links Clang.
#
# LLVM's own CMake package needs a C compiler and the development files of libraries that this does not use.
find_program(LLVM_CONFIG llvm-config-19 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir --libdir OUTPUT_VARIABLE folders COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" folders ${folders})
list(POP_FRONT folders llvm_include_dir llvm_library_dir)
find_library(CLANG_LIBRARY clang-cpp PATHS ${llvm_library_dir} NO_DEFAULT_PATH REQUIRED)
find_library(LLVM_LIBRARY LLVM PATHS ${llvm_library_dir} NO_DEFAULT_PATH REQUIRED)

# It takes the writer of the syntax alone from the library, so that it builds beside the rest and not after it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(modelc_csoft ${sources})
target_include_directories(modelc_csoft PRIVATE $<TARGET_PROPERTY:modelc_modelc,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(modelc_csoft SYSTEM PRIVATE ${llvm_include_dir})
target_sources(modelc_csoft PRIVATE ${PROJECT_SOURCE_DIR}/modelc/csoft/syntax.cpp)
target_compile_definitions(modelc_csoft PRIVATE CLANG_RESOURCE_DIR="${llvm_library_dir}/clang/19")
# Clang's library does nearly all the work, and its headers take long to optimise.
target_compile_options(modelc_csoft PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(modelc_csoft PRIVATE
  modelc::runtime fmt::fmt nlohmann_json::nlohmann_json ${CLANG_LIBRARY} ${LLVM_LIBRARY})
set_target_properties(modelc_csoft PROPERTIES
  OUTPUT_NAME modelc-csoft RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(modelc_csoft PROPERTIES EXPORT_NAME front_end)
add_executable(modelc::front_end ALIAS modelc_csoft)
install(TARGETS modelc_csoft EXPORT modelc-targets)

modelc_embed_headers(modelc_csoft ModelHeaders modelc/ ${PROJECT_SOURCE_DIR}
  modelc/*.hpp modelc/models/*.hpp runtime/distributions.hpp runtime/errors.hpp runtime/distributions/*.hpp)
modelc_embed_headers(modelc_csoft LibraryHeaders "" ${CMAKE_CURRENT_SOURCE_DIR}/library * bits/*)
