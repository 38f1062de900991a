# Reading CSV, for the program and the samples. It is no part of the installed library.
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(modelc_csv STATIC cells.cpp header.cpp rows.cpp)
target_compile_features(modelc_csv PUBLIC cxx_std_20)
target_include_directories(modelc_csv PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(modelc_csv SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(modelc_csv PRIVATE ${CSV_LIBRARY})
