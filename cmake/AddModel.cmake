# modelc_add_model(TARGET SOURCE MODEL.cpp [CLASS NAME] [DATA FILE...] [OPTIONS OPTION...])
# modelc_add_model(TARGET EXPORTER PROGRAM [DEPENDS FILE...] [OPTIONS ARGUMENT...])
#
# Exports a model as a step of the build, and compiles it into the static library TARGET, whose header is TARGET.hpp.
# SOURCE is a Csoft model, for `modelc export`. EXPORTER is an executable that passes its first argument to
# `InferenceEngine::Export` as the path. docs/export.md has examples.
function(modelc_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 model "" "SOURCE;EXPORTER;CLASS" "DATA;DEPENDS;OPTIONS")
  if(model_UNPARSED_ARGUMENTS OR model_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "modelc_add_model cannot use: ${model_UNPARSED_ARGUMENTS} ${model_KEYWORDS_MISSING_VALUES}")
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.exported)
  set(path ${folder}/${target})

  if(model_SOURCE AND NOT model_EXPORTER)
    set(command modelc::cli export ${model_SOURCE} --output ${path} --depfile ${path}.d)
    if(model_CLASS)
      list(APPEND command --class ${model_CLASS})
    endif()
    foreach(file IN LISTS model_DATA)
      list(APPEND command --data ${file})
    endforeach()
    set(depends modelc::cli modelc::front_end ${model_SOURCE} ${model_DATA})
    set(depfile DEPFILE ${path}.d)
  elseif(model_EXPORTER AND NOT (model_SOURCE OR model_CLASS OR model_DATA))
    set(command ${model_EXPORTER} ${path})
    set(depends ${model_EXPORTER})
    set(depfile "")
  else()
    message(FATAL_ERROR "modelc_add_model needs SOURCE, with any CLASS and DATA, or else EXPORTER")
  endif()

  add_custom_command(
    OUTPUT ${path}.cpp ${path}.hpp
    COMMAND ${command} ${model_OPTIONS}
    DEPENDS ${depends} ${model_DEPENDS}
    ${depfile}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Exporting the model ${target}"
    VERBATIM)
  add_library(${target} STATIC ${path}.cpp ${path}.hpp)
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${folder}>)
  target_link_libraries(${target} PUBLIC modelc::modelc)
  # Generated code is optimised in every kind of build, and must be read before any header.
  target_compile_options(${target} PRIVATE $<IF:$<CXX_COMPILER_ID:GNU>,-O3,-O2> -fno-fast-math -fno-math-errno -Wno-psabi)
  # It has its own copy of the kernel's types, in another namespace, so a sanitizer would reject its calls by their names.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF DISABLE_PRECOMPILE_HEADERS ON EXPORT_COMPILE_COMMANDS OFF)
endfunction()
