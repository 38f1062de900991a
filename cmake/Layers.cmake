# modelc_precompile(TARGET), for a target that uses fmt. It pays from a few source files on.
function(modelc_precompile target)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(count GREATER 3)
    target_precompile_headers(${target} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/precompiled.hpp)
  endif()
endfunction()

# modelc_layer(NAME [USES LOWER]) builds the folder NAME as the library modelc::NAME.
#
# Headers are included as "modelc/NAME/...", as they are installed. Each layer has an include root of its own, which
# holds only a link to its folder, so including a header of a higher layer fails to compile.
function(modelc_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "USES" "")
  set(folder ${PROJECT_SOURCE_DIR}/${name})
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  if(name STREQUAL "modelc")
    set(link ${root}/modelc)
  else()
    set(link ${root}/modelc/${name})
  endif()
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${folder} ${link} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(modelc_${name} STATIC ${sources})
  add_library(modelc::${name} ALIAS modelc_${name})
  set_target_properties(modelc_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(modelc_${name} PUBLIC cxx_std_20)
  target_include_directories(modelc_${name} PUBLIC
    $<BUILD_INTERFACE:${root}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(modelc_${name} PRIVATE fmt::fmt)
  modelc_precompile(modelc_${name})
  if(layer_USES)
    target_link_libraries(modelc_${name} PUBLIC modelc_${layer_USES})
  endif()
endfunction()
