# Ergon::ergon is for programs and for plugins with CAF actors, and Ergon::plugin for other plugins.
include(${CMAKE_CURRENT_LIST_DIR}/ErgonTargets.cmake)
