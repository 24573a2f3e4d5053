# The program whose stacks the tests know, with and without frame pointers, and its libraries.
add_executable(ergon_sampled sampled.cpp)
add_executable(ergon_sampled_fp sampled.cpp)
add_library(ergon_sampled_left MODULE library.cpp)
add_library(ergon_sampled_right MODULE library.cpp)
target_compile_options(ergon_sampled PRIVATE -fomit-frame-pointer)
target_compile_options(ergon_sampled_fp PRIVATE -fno-omit-frame-pointer)
target_compile_definitions(ergon_sampled_left PRIVATE SPIN=spin_left)
target_compile_definitions(ergon_sampled_right PRIVATE SPIN=spin_right)

foreach(name sampled sampled_fp sampled_left sampled_right)
  target_compile_options(ergon_${name} PRIVATE -O2 -Wall -Wextra -fno-optimize-sibling-calls
    -fno-sanitize=all)
  target_link_libraries(ergon_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(ergon_${name} PRIVATE -Wl,--build-id -fno-sanitize=all)
  set_target_properties(ergon_${name} PROPERTIES OUTPUT_NAME ${name} PREFIX ""
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(test_app ergon_${name})
endforeach()
add_dependencies(test_sensors ergon_sampled_left)
add_dependencies(ergon_bench ergon_sampled)
