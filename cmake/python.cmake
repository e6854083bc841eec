# The extension, for the stable ABI of Python 3.11 and later. Outside a wheel, the package is laid
# out under python/ in the build folder, ready for PYTHONPATH. Both libraries lie beside it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB extension_sources CONFIGURE_DEPENDS python/extension/*.c)
add_library(vicinal_extension MODULE ${extension_sources})
target_compile_definitions(vicinal_extension PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(vicinal_extension PRIVATE vicinal vicinal_base Python::Module)
target_link_options(vicinal_extension PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(vicinal_extension PROPERTIES OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY python/vicinal BUILD_RPATH $ORIGIN
                      INSTALL_RPATH $ORIGIN)
add_dependencies(vicinal_extension vicinal_io)

if(SKBUILD)
  install(TARGETS vicinal_extension vicinal vicinal_io DESTINATION vicinal)
  install(TARGETS vicinal_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} python/vicinal/*.py*)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/vicinal)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${module} ${PROJECT_BINARY_DIR}/${module} SYMBOLIC)
  endforeach()
  foreach(library libvicinal.so.0 libvicinal_io.so)
    file(CREATE_LINK ../../${library} ${PROJECT_BINARY_DIR}/python/vicinal/${library} SYMBOLIC)
  endforeach()
endif()
