cmake_minimum_required(VERSION 3.25)
project(ErgonPlugin LANGUAGES CXX)

find_package(Ergon REQUIRED)
add_library(example_plugin MODULE plugin.cpp)
target_link_libraries(example_plugin PRIVATE Ergon::plugin)
