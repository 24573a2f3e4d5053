cmake_minimum_required(VERSION 3.25)
project(ErgonFormulaActor LANGUAGES CXX)

find_package(Ergon REQUIRED)
add_library(example_formula_actor MODULE formula_actor.cpp)
target_link_libraries(example_formula_actor PRIVATE Ergon::ergon)
