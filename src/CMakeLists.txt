# One set of objects makes both the shared library and the static archive.
function(linclass_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE . ../include)
  target_link_libraries(${name} PRIVATE PkgConfig::LINCLASS_NEEDS Threads::Threads)
  target_compile_definitions(${name} PRIVATE LC_VERSION="${PROJECT_VERSION}")
  # The speed depends on vectorised loops, which -O2 leaves out. The other flags change no result.
  target_compile_options(${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3> -fopenmp-simd
                                         -fno-math-errno -fno-trapping-math)
  set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER sources EXCLUDE REGEX "^(cli/|simd/loops\\.c)")
linclass_objects(linclass_core ${sources})

set(LINCLASS_INSTRUCTION_SETS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  list(APPEND LINCLASS_INSTRUCTION_SETS avx2 avx512)
endif()
set(LINCLASS_INSTRUCTION_SETS ${LINCLASS_INSTRUCTION_SETS} PARENT_SCOPE)
set(flags_avx2 -mavx2 -mfma)
set(flags_avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mprefer-vector-width=512)
foreach(isa IN LISTS LINCLASS_INSTRUCTION_SETS)
  linclass_objects(linclass_${isa} simd/loops.c)
  target_compile_definitions(linclass_${isa} PRIVATE LC_ISA=${isa})
  target_compile_options(linclass_${isa} PRIVATE ${flags_${isa}} -ffp-contract=fast)
endforeach()

add_library(linclass SHARED ${objects})
add_library(linclass_static STATIC ${objects})
foreach(library linclass linclass_static)
  add_library(linclass::${library} ALIAS ${library})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME linclass)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE PkgConfig::LINCLASS_NEEDS Threads::Threads m)
endforeach()

set(version_script ${PROJECT_SOURCE_DIR}/cmake/linclass.map)
target_link_options(linclass PRIVATE LINKER:--version-script=${version_script})
set_target_properties(linclass PROPERTIES
  SOVERSION ${LINCLASS_ABI_VERSION}
  VERSION ${LINCLASS_ABI_VERSION}.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}
  LINK_DEPENDS ${version_script})

if(LINCLASS_BUILD_COMMAND)
  pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
  file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
  list(FILTER command_sources EXCLUDE REGEX "/(main|mpi)\\.c$")
  add_library(linclass_cli OBJECT ${command_sources})
  target_link_libraries(linclass_cli PUBLIC linclass PkgConfig::JANSSON m)
  add_executable(linclass_command cli/main.c)
  set_target_properties(linclass_command PROPERTIES OUTPUT_NAME linclass)
  target_link_libraries(linclass_command PRIVATE linclass_cli)

  if(LINCLASS_REQUIRE_MPI)
    find_package(MPI REQUIRED COMPONENTS C)
  elseif(NOT CMAKE_CROSSCOMPILING)
    find_package(MPI QUIET COMPONENTS C)
  endif()
  if(MPI_C_FOUND)
    add_executable(linclass_mpi cli/mpi.c)
    set_target_properties(linclass_mpi PROPERTIES OUTPUT_NAME linclass-mpi)
    target_link_libraries(linclass_mpi PRIVATE linclass_cli MPI::MPI_C)
  endif()
endif()
