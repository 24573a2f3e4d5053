# The programs that the tests of exact calls record.
set(bin ${PROJECT_BINARY_DIR}/tests/bin)
set(include ${PROJECT_BINARY_DIR}/include/scope)
set(header ${PROJECT_SOURCE_DIR}/sensors/probe/scope.h)
find_program(CLANG_PROGRAM NAMES clang++ clang++-19 clang++-16 clang++-14 REQUIRED)
find_package(nlohmann_json REQUIRED)
add_custom_target(ergon_probed)

# Compiles a file with a compiler and flags of its own.
function(ergon_probed name source compiler)
  add_custom_command(OUTPUT ${bin}/${name}
    COMMAND ${compiler} -Wall -Wextra -Werror -I${include} ${ARGN}
      ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${bin}/${name}
    DEPENDS ${source} ${header})
  target_sources(ergon_probed PRIVATE ${bin}/${name})
endfunction()

file(MAKE_DIRECTORY ${bin})
set(traced -std=c++20 -pthread -finstrument-functions)
ergon_probed(probed probed.cpp ${CMAKE_CXX_COMPILER} ${traced} -O2)
ergon_probed(probed_clang probed.cpp ${CLANG_PROGRAM} ${traced} -O2)
ergon_probed(probed_plain probed.cpp ${CMAKE_CXX_COMPILER} ${traced} -O0 -fno-pie -no-pie)
foreach(name first second)
  ergon_probed(lib${name}.so library.cpp ${CMAKE_CXX_COMPILER} ${traced} -O2 -shared -fPIC
    -DNAME=in_${name})
endforeach()
set(c -xc -std=c99 -pedantic -O2)
ergon_probed(scopes_c scopes.c ${CMAKE_CXX_COMPILER} ${c} -fno-pie -no-pie)
ergon_probed(scopes_static scopes.c ${CMAKE_CXX_COMPILER} ${c} -static)
ergon_probed(scopes_asan scopes.c ${CMAKE_CXX_COMPILER} ${c} -fsanitize=address)
add_dependencies(test_app ergon_probed)
add_dependencies(test_sensors ergon_probed ergon_probe)
add_dependencies(test_actors ergon_probed ergon_probe)

# Only the benchmark needs this one, which is slow to compile.
add_executable(documents EXCLUDE_FROM_ALL documents.cpp)
target_compile_options(documents PRIVATE -O2 -g0 -finstrument-functions)
target_link_libraries(documents PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
set_target_properties(documents PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${bin})
add_dependencies(ergon_bench ergon_probed documents)
