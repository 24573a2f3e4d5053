cmake_minimum_required(VERSION 3.25)
project(scopes LANGUAGES CXX)

find_package(Ergon REQUIRED)
add_executable(scopes scopes.cpp)
target_link_libraries(scopes PRIVATE Ergon::scope)
