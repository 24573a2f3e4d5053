find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED)

# The extension is the package's __init__, so there is no Python source to keep in step with it.
set(package ${PROJECT_BINARY_DIR}/python/ergon)
Python_add_library(ergon_python MODULE WITH_SOABI)
ergon_sources(ergon_python ergon/*.cpp)
target_link_libraries(ergon_python PRIVATE Ergon::ergon pybind11::headers)
target_include_directories(ergon_python PRIVATE ${PROJECT_BINARY_DIR}/include/app)
target_compile_definitions(ergon_python PRIVATE ERGON_VERSION="${PROJECT_VERSION}")
target_link_options(ergon_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(ergon_python PROPERTIES
  OUTPUT_NAME __init__ LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)
configure_file(ergon/__init__.pyi ${package}/__init__.pyi COPYONLY)
file(TOUCH ${package}/py.typed)

if(ERGON_INSTALL)
  # The folder depends on the prefix, which is not final until the installation.
  install(CODE "execute_process(COMMAND [[${Python_EXECUTABLE}]]
    [[${CMAKE_CURRENT_SOURCE_DIR}/site_folder.py]] \"\${CMAKE_INSTALL_PREFIX}\"
    OUTPUT_VARIABLE site OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT python)
  install(TARGETS ergon_python DESTINATION \${site}/ergon COMPONENT python)
  install(FILES ergon/__init__.pyi ${package}/py.typed DESTINATION \${site}/ergon COMPONENT python)
endif()
