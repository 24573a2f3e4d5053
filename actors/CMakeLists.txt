ergon_folder(actors)
target_link_libraries(ergon_actors PUBLIC ergon_bus ergon_sensors ergon_formulas ergon_reporters)

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ergon.hpp
  ${PROJECT_BINARY_DIR}/include/actors/ergon/ergon.hpp SYMBOLIC)
