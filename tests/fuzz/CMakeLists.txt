# scripts/fuzz builds this. The readers are compiled again with sanitizers, and take the place of the libraries' own.
file(GLOB readers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/modelc/network/*.cpp ${PROJECT_SOURCE_DIR}/csv/*.cpp
  ${PROJECT_SOURCE_DIR}/cli/data_*.cpp ${PROJECT_SOURCE_DIR}/runtime/distributions/posteriors.cpp
  ${PROJECT_SOURCE_DIR}/runtime/distributions/internal/json.cpp ${PROJECT_SOURCE_DIR}/runtime/distributions/internal/codec.cpp)
list(FILTER readers EXCLUDE REGEX network_engine)
add_library(sanitized_readers OBJECT EXCLUDE_FROM_ALL ${readers})
set_target_properties(sanitized_readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(sanitized_readers PUBLIC modelc_commands PRIVATE Boost::headers Eigen3::Eigen taocpp::pegtl)
target_compile_options(sanitized_readers PRIVATE
  -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)

add_executable(fuzz_readers EXCLUDE_FROM_ALL readers.cpp)
target_link_libraries(fuzz_readers PRIVATE sanitized_readers)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer,address,undefined)
