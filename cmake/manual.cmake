# The man page and the bash completion, which the built command prints.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_target(vicinal_manual)
  return()
endif()

set(share ${PROJECT_BINARY_DIR}/share)
set(page ${share}/man/man1/vicinal.1)
set(completion ${share}/bash-completion/completions/vicinal)
file(MAKE_DIRECTORY ${share}/man/man1 ${share}/bash-completion/completions)
add_custom_command(
  OUTPUT ${page} ${completion}
  COMMAND vicinal_command manual > ${page}
  COMMAND vicinal_command completion > ${completion}
  DEPENDS vicinal_command
  VERBATIM)
add_custom_target(vicinal_manual ALL DEPENDS ${page} ${completion})

if(SKBUILD)
  install(DIRECTORY ${share} DESTINATION ${SKBUILD_DATA_DIR})
else()
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
