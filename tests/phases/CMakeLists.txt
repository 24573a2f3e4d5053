add_executable(ergon_phases)
ergon_sources(ergon_phases *.cpp)
target_link_libraries(ergon_phases PRIVATE Threads::Threads)
set_target_properties(ergon_phases PROPERTIES
  OUTPUT_NAME phases RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(test_actors ergon_phases)
