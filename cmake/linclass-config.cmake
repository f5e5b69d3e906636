# find_package(linclass) gives linclass::linclass, the shared library.
# With COMPONENTS static it also gives linclass::linclass_static, which needs the development files
# of OpenBLAS, LAPACKE, zlib and libcsv.
include("${CMAKE_CURRENT_LIST_DIR}/linclass-shared.cmake")

if("static" IN_LIST linclass_FIND_COMPONENTS)
  include(CMakeFindDependencyMacro)
  find_dependency(Threads)
  find_dependency(PkgConfig)
  pkg_check_modules(LINCLASS_NEEDS REQUIRED QUIET IMPORTED_TARGET openblas lapacke zlib)
  find_library(LINCLASS_CSV csv REQUIRED)
  target_link_libraries(PkgConfig::LINCLASS_NEEDS INTERFACE ${LINCLASS_CSV})
  include("${CMAKE_CURRENT_LIST_DIR}/linclass-static.cmake")
  set(linclass_static_FOUND TRUE)
endif()
