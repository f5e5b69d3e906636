pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 3.14 REQUIRED COMPONENTS Interpreter)

add_library(test_support STATIC support.c reference.c naive_kernel.c)
target_include_directories(test_support PUBLIC ../src)
target_link_libraries(test_support PUBLIC linclass_static PkgConfig::CMOCKA
                                          PkgConfig::LINCLASS_NEEDS Threads::Threads m)

# The instruction sets that this CPU can run.
file(STRINGS /proc/cpuinfo cpu_flags REGEX "^flags" LIMIT_COUNT 1)
set(instruction_sets baseline)
if("avx2" IN_LIST LINCLASS_INSTRUCTION_SETS AND cpu_flags MATCHES " avx2")
  list(APPEND instruction_sets avx2)
endif()
if("avx512" IN_LIST LINCLASS_INSTRUCTION_SETS AND cpu_flags MATCHES " avx512vl")
  list(APPEND instruction_sets avx512)
endif()

function(linclass_test name)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support)
  if(NOT ARGN STREQUAL "EACH_INSTRUCTION_SET")
    add_test(NAME ${name} COMMAND test_${name})
    return()
  endif()
  foreach(isa IN LISTS instruction_sets)
    add_test(NAME ${name}.${isa} COMMAND test_${name})
    set_tests_properties(${name}.${isa} PROPERTIES ENVIRONMENT LINCLASS_ISA=${isa})
  endforeach()
endfunction()

foreach(name simd logistic linear perceptron tagger classifiers kernel svm ridge landmarks lvq probability)
  linclass_test(${name} EACH_INSTRUCTION_SET)
endforeach()
foreach(name errors read table stream model_file metrics search path workers process memory properties extremes)
  linclass_test(${name})
endforeach()

linclass_test(loss EACH_INSTRUCTION_SET)
foreach(name cancel eigen resources plan linear_regression)
  linclass_test(${name})
endforeach()

# An emulator does not apply resource limits.
if(NOT CMAKE_CROSSCOMPILING)
  linclass_test(blas_gate)
endif()
add_test(NAME blas_calls COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_blas_calls.py)

target_link_options(test_memory PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--wrap=pthread_create)

# A locale with a decimal comma, compiled here so that the system need not have it installed.
add_custom_command(TARGET test_process POST_BUILD
  COMMAND localedef -i de_DE -f ISO-8859-15 ${CMAKE_CURRENT_BINARY_DIR}/de_DE)
set_tests_properties(process PROPERTIES ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})

# CTest puts the emulator before a test program, but not before a program that a test starts.
function(linclass_launcher target variable)
  set(program $<TARGET_FILE:${target}>)
  if(CMAKE_CROSSCOMPILING_EMULATOR)
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
    set(script ${CMAKE_CURRENT_BINARY_DIR}/run_${target})
    file(GENERATE OUTPUT ${script} CONTENT "#!/bin/sh\nexec '${emulator}' '${program}' \"$@\"\n"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    set(program ${script})
  endif()
  set(${variable} ${program} PARENT_SCOPE)
endfunction()

linclass_launcher(linclass_command command)
foreach(name command exchange table_command stream_command saved_models)
  add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT LINCLASS=${command})
endforeach()

# Open MPI does not free what it allocates.
if(TARGET linclass_mpi)
  add_test(NAME mpi COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_mpi.py)
  set_tests_properties(mpi PROPERTIES ENVIRONMENT
    "LINCLASS=${command};MPIEXEC=${MPIEXEC_EXECUTABLE};ASAN_OPTIONS=detect_leaks=0")
endif()

add_test(NAME layers COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.py)

add_executable(options_page options_page.c)
target_link_libraries(options_page PRIVATE linclass)
linclass_launcher(options_page options_page)
add_test(NAME options_page
         COMMAND sh -c "'${options_page}' | diff '${PROJECT_SOURCE_DIR}/docs/options.md' -")

# Plain native programs cannot link a library built with the sanitizers or for another CPU.
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize" AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test_install.sh
                                ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
endif()

set(seconds_per_test 600)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(seconds_per_test 3600)
endif()
get_directory_property(all_tests TESTS)
set_tests_properties(${all_tests} PROPERTIES TIMEOUT ${seconds_per_test})
