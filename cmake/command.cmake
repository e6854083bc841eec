# The `vicinal` command.
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(vicinal_command ${command_sources})
set_target_properties(vicinal_command PROPERTIES OUTPUT_NAME vicinal RUNTIME_OUTPUT_DIRECTORY bin
                      INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(vicinal_command PRIVATE vicinal_io_static vicinal_base)

find_optional(SDL2 VICINAL_SDL QUIET)
if(TARGET SDL2::SDL2)
  target_compile_definitions(vicinal_command PRIVATE VC_HAVE_SDL)
  target_link_libraries(vicinal_command PRIVATE SDL2::SDL2)
endif()
