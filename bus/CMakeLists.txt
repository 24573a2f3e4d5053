# The message types and the interfaces of sensors, formulas and reporters. No CAF.
add_library(ergon_messages STATIC)
ergon_sources(ergon_messages *.cpp)
ergon_headers(ergon_messages)
target_link_libraries(ergon_messages PUBLIC fmt::fmt)
