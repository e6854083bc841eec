# `cmake --install`: the command, the libraries, the headers, and the files that find them.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/vicinal)

install(TARGETS vicinal_command)
install(TARGETS vicinal vicinal_static vicinal_io vicinal_io_static EXPORT vicinal)
install(DIRECTORY include/vicinal TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT vicinal NAMESPACE vicinal:: FILE vicinal-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(vicinal-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/vicinal-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT vicinal.pc @ONLY CONTENT [[
Name: vicinal
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${pcfiledir}/@to_include@
Libs: -L${pcfiledir}/.. -lvicinal
Libs.private: -lpthread -lm -ldl -lrt
]])
list(JOIN io_libraries " " io_flags)
file(CONFIGURE OUTPUT vicinal_io.pc @ONLY CONTENT [[
Name: vicinal_io
Description: Vicinal's operations from file to file
Version: @PROJECT_VERSION@
Requires: vicinal
Libs: -L${pcfiledir}/.. -lvicinal_io
Libs.private: @io_flags@
]])
install(FILES ${PROJECT_BINARY_DIR}/vicinal.pc ${PROJECT_BINARY_DIR}/vicinal_io.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
