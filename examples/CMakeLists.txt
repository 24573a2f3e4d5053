# Each subfolder is a project of its own. This file builds them all, against an installed Ergon or
# as a part of Ergon's own build.
cmake_minimum_required(VERSION 3.25)
project(ErgonExamples LANGUAGES CXX)

if(TARGET Ergon::ergon)
  file(WRITE ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/ergon-config.cmake "")
  file(WRITE ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/ergon-config-version.cmake
    "set(PACKAGE_VERSION_COMPATIBLE TRUE)")
endif()

add_custom_target(ergon_examples)
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  add_dependencies(ergon_examples ${targets})
endforeach()

if(TARGET ergon_tests)
  add_dependencies(ergon_tests ergon_examples)
endif()
