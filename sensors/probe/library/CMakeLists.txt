# The probe runs inside other people's programs. It links only libc, and must not call itself.
string(REGEX REPLACE "-f(instrument-functions|sanitize)[^ ]*" "" CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS}")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
add_library(ergon_probe MODULE)
ergon_sources(ergon_probe *.cpp)
target_include_directories(ergon_probe PRIVATE ${PROJECT_BINARY_DIR}/include/sensors)
target_compile_options(ergon_probe PRIVATE -O2 -fno-exceptions -fno-rtti -fno-tree-vectorize
  -fvisibility=hidden -ftls-model=initial-exec)
target_link_options(ergon_probe PRIVATE LINKER:--as-needed,-z,now,-z,defs)
target_link_libraries(ergon_probe PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(ergon_probe PROPERTIES
  OUTPUT_NAME ergon-probe LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Ergon::scope gives <ergon/scope.h>, and nothing to link.
add_library(ergon_scope INTERFACE)
add_library(Ergon::scope ALIAS ergon_scope)
set_target_properties(ergon_scope PROPERTIES EXPORT_NAME scope)
set(root ${PROJECT_BINARY_DIR}/include/scope)
file(MAKE_DIRECTORY ${root}/ergon)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/../scope.h ${root}/ergon/scope.h SYMBOLIC)
target_include_directories(ergon_scope INTERFACE $<BUILD_INTERFACE:${root}>)
ergon_install_library(ergon_scope)
