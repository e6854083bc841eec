# The layer over the operating system, and the spelling of options in messages. libvicinal holds a
# private copy and exports none of it, so whatever else needs them links this.
file(GLOB base_sources CONFIGURE_DEPENDS src/base/os_posix*.c)
add_library(vicinal_base STATIC ${base_sources} src/base/float_mode.c src/base/spelling.c)
target_include_directories(vicinal_base PUBLIC include src)
target_compile_definitions(vicinal_base PRIVATE _GNU_SOURCE)
target_link_libraries(vicinal_base PUBLIC pthread m dl)
