find_package(Boost 1.74 REQUIRED COMPONENTS program_options)

add_executable(ergon)
ergon_sources(ergon *.cpp */*.cpp)
ergon_headers(ergon)
set_target_properties(ergon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(ergon PRIVATE ERGON_VERSION="${PROJECT_VERSION}")
target_link_libraries(ergon PRIVATE ergon_actors Boost::program_options)
add_executable(Ergon::program ALIAS ergon)

if(ERGON_PYTHON)
  add_subdirectory(python)
endif()
