cmake_minimum_required(VERSION 3.25)
project(region LANGUAGES CXX)

find_package(Ergon REQUIRED)
add_executable(region region.cpp)
target_link_libraries(region PRIVATE Ergon::ergon)
