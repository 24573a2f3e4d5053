# The message types and the interfaces of sensors, formulas and reporters. No CAF.
ergon_library(ergon_messages *.cpp)
ergon_headers(ergon_messages)
target_link_libraries(ergon_messages PUBLIC fmt::fmt)

# The bus itself. Debian's CAF ships no CMake configuration.
find_library(CAF_CORE_LIBRARY caf_core REQUIRED)
ergon_library(ergon_bus delivery/*.cpp)
target_link_libraries(ergon_bus PUBLIC ergon_messages ${CAF_CORE_LIBRARY} Threads::Threads)
