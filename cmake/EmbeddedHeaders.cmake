# modelc_embed_headers(TARGET FUNCTION PREFIX ROOT PATTERN...) builds the files under ROOT that match the patterns into
# TARGET, so that compiling a model does not depend on where modelc is installed. It defines modelc::detail::FUNCTION,
# which returns them as modelc/engine/embedded_headers.hpp describes, with PREFIX before each path.
#
# The build runs this same file as a script, with FUNCTION, PREFIX, ROOT, HEADERS (relative to ROOT) and OUTPUT set.
if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(header IN LISTS HEADERS)
    file(READ ${ROOT}/${header} text)
    string(REGEX REPLACE "^modelc/" "" path ${header}) # The top layer's headers have no folder of their own.
    string(APPEND entries "      {\"${PREFIX}${path}\", R\"modelc_header(${text})modelc_header\"},\n")
  endforeach()
  file(WRITE ${OUTPUT} "// Written by cmake/EmbeddedHeaders.cmake.
#include \"modelc/engine/embedded_headers.hpp\"

namespace modelc::detail {

std::vector<EmbeddedHeader> ${FUNCTION}() {
  return {
${entries}  };
}

}  // namespace modelc::detail
")
  return()
endif()

function(modelc_embed_headers target function prefix root)
  list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE patterns)
  file(GLOB headers CONFIGURE_DEPENDS LIST_DIRECTORIES false RELATIVE ${root} ${patterns})
  list(TRANSFORM headers PREPEND ${root}/ OUTPUT_VARIABLE paths)
  set(output ${PROJECT_BINARY_DIR}/generated/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DPREFIX=${prefix} -DROOT=${root} "-DHEADERS=${headers}"
            -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${paths} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding ${function}"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
