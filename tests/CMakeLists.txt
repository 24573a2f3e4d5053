find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(ergon_test_support OBJECT)
ergon_sources(ergon_test_support support/*.cpp)
ergon_headers(ergon_test_support)
target_link_libraries(ergon_test_support PUBLIC ergon_messages doctest::doctest rapidcheck)
target_compile_options(ergon_test_support PUBLIC -O0)
target_compile_definitions(ergon_test_support PRIVATE
  ERGON_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ERGON_BINARY_DIR="${PROJECT_BINARY_DIR}")

add_custom_target(ergon_tests)

# Builds the tests in a folder as one program, linked with the libraries after its name.
function(ergon_suite folder)
  if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    return()
  endif()
  add_executable(test_${folder})
  ergon_sources(test_${folder} ${folder}/*.cpp ${folder}/*/*.cpp)
  target_link_libraries(test_${folder} PRIVATE ergon_test_support ${ARGN})
  add_dependencies(ergon_tests test_${folder})
  add_test(NAME ${folder} COMMAND test_${folder})
  set_tests_properties(${folder} PROPERTIES TIMEOUT 600)
endfunction()

ergon_suite(bus)
ergon_suite(sensors ergon_sensors)
add_subdirectory(sensors/gpu/mock)
ergon_suite(formulas ergon_formulas)
ergon_suite(reporters ergon_reporters ergon_sensors)
