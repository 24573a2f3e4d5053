cmake_minimum_required(VERSION 3.25)
project(Ergon VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Says what software costs: CPU time, counters and joules")

option(ERGON_TESTS "Build the tests, benchmarks and examples" OFF)
option(ERGON_PYTHON "Build the Python module" OFF)
option(ERGON_INSTALL "Add the rules for cmake --install and cpack" ${PROJECT_IS_TOP_LEVEL})
option(ERGON_UNITY "Compile each folder as one unit, which makes a clean build much faster" ON)
option(ERGON_WERROR "Treat compiler warnings as errors" OFF)
set(ERGON_SANITIZE "" CACHE STRING "Sanitizers, as in address,undefined")

# As a subproject, Ergon takes its parent's build type and flags.
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
include(conf/packaging/libraries.cmake)

# Gives a target the project's warnings, and the files that match the patterns after it.
function(ergon_sources target)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion
    -Wno-missing-field-initializers -fno-semantic-interposition $<$<BOOL:${ERGON_WERROR}>:-Werror>)
  # The probe runs in other programs, and the tests know what the other two cost.
  if(ERGON_SANITIZE AND NOT target MATCHES "^ergon_(probe|workload|phases)$")
    target_compile_options(${target} PRIVATE -O1 -g1 -fno-omit-frame-pointer -Wno-maybe-uninitialized
      -fsanitize=${ERGON_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${ERGON_SANITIZE})
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ERGON_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes the current folder visible as <ergon/FOLDER/...> to a target and to those that link it, and
# to no others. That is how the compiler holds each folder to what it may include.
function(ergon_headers target)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(root ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${root}/ergon)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/ergon/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${root}>)
endfunction()

# Declares a library of the files that match the patterns after it. It is installed with what it
# links by the end of its folder.
function(ergon_library target)
  add_library(${target} STATIC)
  ergon_sources(${target} ${ARGN})
  cmake_language(EVAL CODE "cmake_language(DEFER CALL ergon_install_library ${target})")
endfunction()

# Declares the current folder as the library ergon_NAME.
function(ergon_folder name)
  ergon_library(ergon_${name} *.cpp */*.cpp)
  ergon_headers(ergon_${name})
endfunction()

foreach(folder bus sensors formulas recording reporters actors app)
  add_subdirectory(${folder})
endforeach()

# What users link: Ergon::ergon has everything, and Ergon::plugin the parts that need no CAF.
function(ergon_product name)
  add_library(ergon_for_${name} INTERFACE)
  add_library(Ergon::${name} ALIAS ergon_for_${name})
  set_target_properties(ergon_for_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(ergon_for_${name} INTERFACE cxx_std_20)
  target_link_libraries(ergon_for_${name} INTERFACE ${ARGN})
  ergon_install_library(ergon_for_${name})
endfunction()

ergon_product(ergon ergon_actors)
ergon_product(plugin ergon_formulas)

if(ERGON_INSTALL)
  include(conf/packaging/install.cmake)
endif()

if(ERGON_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
