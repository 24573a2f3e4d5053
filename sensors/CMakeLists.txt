ergon_folder(sensors)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
target_link_libraries(ergon_sensors
  PUBLIC ergon_messages
  PRIVATE simdjson::simdjson ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})

find_library(PFM_LIBRARY pfm REQUIRED)
find_library(BPF_LIBRARY bpf REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
find_library(DEMANGLE_LIBRARY iberty REQUIRED)
find_program(BPF_COMPILER NAMES clang clang-19 clang-16 clang-14 REQUIRED)
find_program(BPFTOOL bpftool PATHS /usr/sbin /sbin REQUIRED)

# The BPF programs are compiled once, for any kernel, and embedded through a skeleton header.
set(skeleton_dir ${PROJECT_BINARY_DIR}/skeleton)
file(MAKE_DIRECTORY ${skeleton_dir})
file(GLOB bpf_headers bpf/*.h sched/*.h)
add_custom_command(OUTPUT ${skeleton_dir}/accounting.skel.h
  COMMAND ${BPF_COMPILER} -target bpf -mcpu=v3 -O2 -g -Wall -Werror
    -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
    -fdebug-prefix-map=${PROJECT_SOURCE_DIR}=. -fdebug-compilation-dir=.
    -c ${CMAKE_CURRENT_SOURCE_DIR}/bpf/accounting.bpf.c -o accounting.full.o
  COMMAND ${BPFTOOL} gen object accounting.bpf.o accounting.full.o
  COMMAND ${BPFTOOL} gen skeleton accounting.bpf.o > accounting.skel.h
  DEPENDS bpf/accounting.bpf.c ${bpf_headers}
  WORKING_DIRECTORY ${skeleton_dir})
add_custom_target(ergon_skeleton DEPENDS ${skeleton_dir}/accounting.skel.h)
add_dependencies(ergon_sensors ergon_skeleton)
target_include_directories(ergon_sensors SYSTEM PRIVATE ${skeleton_dir})
target_link_libraries(ergon_sensors
  PRIVATE ${PFM_LIBRARY} ${BPF_LIBRARY} ${ELF_LIBRARY} ${RE2_LIBRARY} ${DEMANGLE_LIBRARY})

add_subdirectory(probe/library)
add_dependencies(ergon_sensors ergon_probe)
