# The message types, the interfaces of sensors, formulas and reporters, and the plumbing that they
# share. No CAF.
ergon_library(ergon_messages *.cpp system/*.cpp)
ergon_headers(ergon_messages)
target_link_libraries(ergon_messages PUBLIC fmt::fmt PRIVATE ${CMAKE_DL_LIBS})

# The bus itself. Debian's CAF ships no CMake configuration.
find_library(CAF_CORE_LIBRARY caf_core REQUIRED)
ergon_library(ergon_bus delivery/*.cpp)
target_link_libraries(ergon_bus PUBLIC ergon_messages ${CAF_CORE_LIBRARY} Threads::Threads)
