# The libraries, the header, the command, the CMake package and the pkg-config file.
# Every path is relative to another, so an installed tree can be moved.
include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/linclass)

install(TARGETS linclass EXPORT linclass-shared)
install(TARGETS linclass_static EXPORT linclass-static)
install(FILES include/linclass.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

if(LINCLASS_BUILD_COMMAND)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(linclass_command PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS linclass_command)
  if(TARGET linclass_mpi)
    set_target_properties(linclass_mpi PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
    install(TARGETS linclass_mpi)
  endif()
  install(FILES docs/linclass.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES src/cli/completion.bash RENAME linclass
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

foreach(export linclass-shared linclass-static)
  install(EXPORT ${export} NAMESPACE linclass:: DESTINATION ${package_directory})
endforeach()
write_basic_package_version_file(linclass-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/linclass-config.cmake ${PROJECT_BINARY_DIR}/linclass-config-version.cmake
        DESTINATION ${package_directory})

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(pkgconfig/linclass.pc.in linclass.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/linclass.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
