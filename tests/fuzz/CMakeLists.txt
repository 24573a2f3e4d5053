# libFuzzer targets, which scripts/fuzz builds and runs. fuzzer.hpp says how to add one.
# Clang compiles a target and the sources that it names. All else comes from the ordinary build.
find_program(FUZZ_COMPILER NAMES clang++-22 clang++)
set(sanitizers address,undefined,float-cast-overflow)

# Never built: it puts the targets in the compilation database, as one unit for the linter.
add_library(ergon_fuzz_lint OBJECT EXCLUDE_FROM_ALL)
ergon_sources(ergon_fuzz_lint *.cpp)

find_package(Boost REQUIRED COMPONENTS program_options)
add_library(ergon_fuzz_rest STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:ergon>)
set_target_properties(ergon_fuzz_rest PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(ergon_fuzz_rest PUBLIC ergon_harness $<TARGET_PROPERTY:ergon,LINK_LIBRARIES>)
target_include_directories(ergon_fuzz_rest PUBLIC $<TARGET_PROPERTY:ergon,INCLUDE_DIRECTORIES>)
target_link_libraries(ergon_fuzz_lint PRIVATE ergon_fuzz_rest)

function(ergon_instrument target)
  list(JOIN CMAKE_CXX_COMPILER_LAUNCHER " " launcher)
  set(swap ${CMAKE_CURRENT_SOURCE_DIR}/swap-compiler "${launcher} ${FUZZ_COMPILER}")
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF
    CXX_COMPILER_LAUNCHER "${swap}" CXX_LINKER_LAUNCHER "${swap}")
  target_compile_options(${target} PRIVATE -O1 -gline-tables-only -w -D_GLIBCXX_ASSERTIONS
    -fsanitize=fuzzer-no-link,${sanitizers} -fno-sanitize=vptr,function -fno-sanitize-recover=all)
endfunction()

# Returns the library of the sources that match a pattern, compiled as one unit for all targets.
function(ergon_instrumented pattern result)
  string(MAKE_C_IDENTIFIER instrumented_${pattern} library)
  set(${result} ${library} PARENT_SCOPE)
  if(TARGET ${library})
    return()
  endif()
  set(globs ${PROJECT_SOURCE_DIR}/${pattern})
  if(pattern MATCHES "^(.*){(.*)}(.*)$")
    string(REPLACE "," ";" globs ${CMAKE_MATCH_2})
    list(TRANSFORM globs PREPEND ${PROJECT_SOURCE_DIR}/${CMAKE_MATCH_1})
    list(TRANSFORM globs APPEND ${CMAKE_MATCH_3})
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${globs})
  add_library(${library} OBJECT EXCLUDE_FROM_ALL ${sources})
  set_target_properties(${library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  string(REGEX REPLACE "^([a-z]+)/.*" "ergon_\\1" owner ${pattern})
  string(REGEX REPLACE "^ergon_(app|tests)$" "ergon_fuzz_rest" owner ${owner})
  target_include_directories(${library} PRIVATE $<TARGET_PROPERTY:${owner},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${library} PRIVATE $<TARGET_PROPERTY:${owner},COMPILE_DEFINITIONS>)
  add_dependencies(${library} ergon_skeleton)
  ergon_instrument(${library})
endfunction()

file(GLOB files CONFIGURE_DEPENDS *.cpp)
list(FILTER files EXCLUDE REGEX "/fuzzer\\.cpp$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${file})
  ergon_instrument(fuzz_${name})
  file(STRINGS ${file} lines REGEX "^// Instruments: ")
  string(REGEX MATCHALL "[a-z]+/[^ ;]+" patterns "${lines} tests/fuzz/fuzzer.cpp bus/text.cpp")
  foreach(pattern IN LISTS patterns)
    ergon_instrumented(${pattern} library)
    target_link_libraries(fuzz_${name} PRIVATE ${library})
  endforeach()
  target_link_libraries(fuzz_${name} PRIVATE ergon_fuzz_rest)
  # The first definition wins, which is the instrumented one, and libFuzzer's `main`.
  target_link_options(fuzz_${name} PRIVATE
    -fsanitize=fuzzer,${sanitizers} LINKER:--allow-multiple-definition)
endforeach()
