# scripts/fuzz builds this. The readers are compiled again with sanitizers, and take the place of the libraries' own.
set(readers modelc/network/*.cpp modelc/csoft/syntax.cpp modelc/engine/checkpoint.cpp csv/*.cpp
  cli/data_*.cpp cli/directives.cpp cli/learned.cpp cli/named_data.cpp cli/network_cases.cpp cli/network_evidence.cpp
  runtime/distributions/posteriors.cpp runtime/distributions/internal/json.cpp runtime/distributions/internal/codec.cpp
  samples/football/dates.cpp samples/football/results_file.cpp)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB readers CONFIGURE_DEPENDS ${readers})
list(FILTER readers EXCLUDE REGEX network_engine)
add_library(sanitized_readers OBJECT EXCLUDE_FROM_ALL ${readers})
set_target_properties(sanitized_readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(sanitized_readers PUBLIC modelc_commands football_data
                                        PRIVATE Boost::headers Eigen3::Eigen taocpp::pegtl)
target_compile_options(sanitized_readers PRIVATE
  -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)

add_executable(fuzz_readers EXCLUDE_FROM_ALL readers.cpp)
target_link_libraries(fuzz_readers PRIVATE sanitized_readers)
target_include_directories(fuzz_readers PRIVATE ..)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer,address,undefined)
