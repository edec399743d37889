cmake_minimum_required(VERSION 3.20)
project(pairs CXX)
set(CMAKE_CXX_STANDARD 17)

add_library(pairs SHARED pairs.cpp)
add_executable(program main.cpp)
target_link_libraries(program pairs)

enable_testing()
add_executable(known tests/known.cpp)
target_link_libraries(known pairs)
add_test(NAME known COMMAND known)
