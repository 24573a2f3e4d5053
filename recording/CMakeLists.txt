ergon_folder(recording)
target_link_libraries(ergon_recording PUBLIC ergon_messages ergon_formulas)

find_package(SQLite3 REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
target_link_libraries(ergon_recording PRIVATE SQLite::SQLite3 ${ZSTD_LIBRARY})
