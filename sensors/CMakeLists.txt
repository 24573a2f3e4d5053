ergon_folder(sensors)
find_package(simdjson REQUIRED)
target_link_libraries(ergon_sensors
  PUBLIC ergon_messages
  PRIVATE simdjson::simdjson Threads::Threads ${CMAKE_DL_LIBS})
