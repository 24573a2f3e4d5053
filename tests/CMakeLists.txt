find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

# Scratch folders and child processes, for tests and benchmarks alike.
add_library(ergon_harness STATIC)
ergon_sources(ergon_harness support/scratch.cpp support/process.cpp)
ergon_headers(ergon_harness)
target_link_libraries(ergon_harness PUBLIC ergon_messages)
target_compile_options(ergon_harness PRIVATE -O0)
target_compile_definitions(ergon_harness PRIVATE
  ERGON_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ERGON_BINARY_DIR="${PROJECT_BINARY_DIR}")

add_library(ergon_test_support OBJECT)
ergon_sources(ergon_test_support support/main.cpp support/support.cpp support/results.cpp)
target_link_libraries(ergon_test_support PUBLIC ergon_harness doctest::doctest rapidcheck)
target_compile_options(ergon_test_support PUBLIC -O0)

# The program that live tests and benchmarks measure.
add_executable(ergon_workload)
ergon_sources(ergon_workload workload/*.cpp)
target_link_libraries(ergon_workload PRIVATE Threads::Threads)
target_link_options(ergon_workload PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(ergon_workload PROPERTIES
  OUTPUT_NAME workload RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)

add_executable(ergon_bench EXCLUDE_FROM_ALL)
ergon_sources(ergon_bench bench/*.cpp)
target_link_libraries(ergon_bench PRIVATE ergon_harness ergon_actors)
add_dependencies(ergon_bench ergon ergon_workload)

add_custom_target(ergon_tests)

# Builds the tests in a folder as one program, linked with the libraries after its name.
function(ergon_suite folder)
  add_executable(test_${folder})
  ergon_sources(test_${folder} ${folder}/*.cpp ${folder}/*/*.cpp)
  target_link_libraries(test_${folder} PRIVATE ergon_test_support ${ARGN})
  add_dependencies(ergon_tests test_${folder})
  add_test(NAME ${folder} COMMAND test_${folder})
  set_tests_properties(${folder} PROPERTIES TIMEOUT 900)
endfunction()

ergon_suite(bus ergon_bus)
ergon_suite(sensors ergon_sensors ergon_formulas)
add_subdirectory(sensors/gpu/mock)
ergon_suite(formulas ergon_formulas)
ergon_suite(recording ergon_reporters)
add_dependencies(test_recording ergon_workload ergon_probed ergon)
ergon_suite(reporters ergon_reporters ergon_sensors)

add_library(ergon_browser STATIC)
ergon_sources(ergon_browser support/browser.cpp)
target_link_libraries(ergon_browser PUBLIC ergon_harness)
target_compile_options(ergon_browser PRIVATE -O0)
target_link_libraries(ergon_bench PRIVATE ergon_browser)
ergon_suite(page ergon_browser ergon_reporters)
add_dependencies(test_page ergon ergon_workload ergon_probed)

ergon_suite(actors ergon_actors)
if(ERGON_SANITIZE MATCHES undefined)
  # CAF's header binds a reference to a null, empty tuple when it spawns a function.
  target_compile_options(test_actors PRIVATE -fno-sanitize=null)
endif()
add_subdirectory(phases)
ergon_suite(app ergon_sensors)
add_dependencies(test_app ergon ergon_workload)
add_subdirectory(app/custom/plugins)
add_subdirectory(probed)
add_subdirectory(sampled)
ergon_suite(fleet ergon_reporters ergon_sensors)
ergon_sources(test_fleet app/live/live.cpp)
add_dependencies(test_fleet ergon ergon_workload)
add_subdirectory(fuzz)

# These change the whole machine, so only scripts/guest runs them.
add_executable(test_guest EXCLUDE_FROM_ALL)
ergon_sources(test_guest guest/*.cpp app/live/live.cpp)
target_link_libraries(test_guest PRIVATE ergon_test_support)
add_dependencies(test_guest ergon ergon_workload)

if(ERGON_INSTALL)
  ergon_suite(install)
  add_subdirectory(install)
endif()
