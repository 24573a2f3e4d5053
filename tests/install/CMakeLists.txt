set(python "")
if(ERGON_PYTHON)
  get_directory_property(python DIRECTORY ../../app/python DEFINITION Python_EXECUTABLE)
  add_dependencies(test_install ergon_python)
  add_test(NAME python COMMAND ${python} -B ${PROJECT_SOURCE_DIR}/tests/python/test_ergon.py)
  set_tests_properties(python PROPERTIES
    TIMEOUT 300 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

target_compile_definitions(test_install PRIVATE ERGON_PYTHON_PROGRAM="${python}")
add_dependencies(test_install ergon_manual ergon_workload)
