cmake_minimum_required(VERSION 4.4)
project(linclass VERSION 1.0.0 LANGUAGES C
        DESCRIPTION "Linear classifiers and kernel machines with a stable C ABI")
set(LINCLASS_ABI_VERSION 1)

option(LINCLASS_BUILD_COMMAND "Build the linclass command" ON)
option(LINCLASS_REQUIRE_MPI "Fail if MPI, which linclass-mpi needs, is not found" OFF)
option(LINCLASS_BUILD_TESTS "Build the tests" OFF)
option(LINCLASS_BUILD_FUZZERS "Build the fuzzers, which need Clang" OFF)
option(LINCLASS_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)

set(minimum_version_GNU 16)
set(minimum_version_Clang 22)
if(CMAKE_C_COMPILER_VERSION VERSION_LESS "${minimum_version_${CMAKE_C_COMPILER_ID}}")
  message(FATAL_ERROR "linclass needs GCC ${minimum_version_GNU} or Clang ${minimum_version_Clang} "
                      "for C23; ${CMAKE_C_COMPILER} is version ${CMAKE_C_COMPILER_VERSION}")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LINCLASS_NEEDS REQUIRED IMPORTED_TARGET openblas lapacke zlib)
find_library(LINCLASS_CSV csv REQUIRED) # libcsv has no pkg-config file
find_path(LINCLASS_CSV_INCLUDE csv.h REQUIRED)
target_link_libraries(PkgConfig::LINCLASS_NEEDS INTERFACE ${LINCLASS_CSV})
target_include_directories(PkgConfig::LINCLASS_NEEDS INTERFACE ${LINCLASS_CSV_INCLUDE})

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wvla -Wstrict-prototypes
                    -Wmissing-prototypes $<$<BOOL:${LINCLASS_WARNINGS_AS_ERRORS}>:-Werror>)

add_subdirectory(src)
if(SKBUILD) # a Python wheel holds only the shared library
  install(FILES $<TARGET_FILE:linclass> DESTINATION linclass RENAME liblinclass.so)
else()
  include(cmake/Install.cmake)
endif()

add_library(bench_one_row MODULE EXCLUDE_FROM_ALL bench/one_row.c)
target_link_libraries(bench_one_row PRIVATE linclass)
add_executable(bench_timing EXCLUDE_FROM_ALL bench/timing.c)
target_link_libraries(bench_timing PRIVATE linclass)

if(LINCLASS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(LINCLASS_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
