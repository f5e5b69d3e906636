# Builds the examples against an installed linclass:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 4.4)
project(linclass_examples C CXX)

set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(linclass REQUIRED COMPONENTS static)

add_executable(evaluate evaluate.cpp)
target_link_libraries(evaluate PRIVATE linclass::linclass)

add_executable(train_static train.c)
target_link_libraries(train_static PRIVATE linclass::linclass_static)

add_executable(matching matching.c)
target_link_libraries(matching PRIVATE linclass::linclass)
