cmake_minimum_required(VERSION 3.25)
project(custom_ticks LANGUAGES CXX)

find_package(Ergon REQUIRED)
add_executable(custom_ticks custom_ticks.cpp)
target_link_libraries(custom_ticks PRIVATE Ergon::ergon)
