find_package(ZLIB REQUIRED)

ergon_folder(reporters)
target_link_libraries(ergon_reporters PUBLIC ergon_messages ergon_recording PRIVATE ZLIB::ZLIB)

find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
set(page_source ${CMAKE_CURRENT_BINARY_DIR}/page_around_data.cpp)
file(GLOB web_files CONFIGURE_DEPENDS ${page}/web/*)
add_custom_command(OUTPUT ${page_source}
  COMMAND ${CMAKE_COMMAND} -DWEB=${page}/web -DCHART_JS=${CHART_JS} -DOUTPUT=${page_source}
    -P ${page}/embed.cmake
  DEPENDS ${page}/embed.cmake ${web_files} ${CHART_JS} VERBATIM)
target_sources(ergon_reporters PRIVATE ${page_source})
