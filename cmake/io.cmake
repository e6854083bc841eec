# libvicinal_io, static and shared. A format whose library is missing is left out. GDAL is loaded at
# run time, so the build needs only its headers.
file(GLOB_RECURSE io_sources CONFIGURE_DEPENDS src/files/*.c)
list(FILTER io_sources EXCLUDE REGEX "/src/files/.*(gdal/[a-z_]+|png|gif|gif_read|vti_read|vtk_cells|wav|/mat|mat_choose|/json|geojson_read|geojson_members)\\.c$")
add_library(vicinal_files OBJECT ${io_sources})
target_include_directories(vicinal_files PRIVATE include src)
target_compile_definitions(vicinal_files PRIVATE _GNU_SOURCE)
set(io_libraries "")

# A program does not start without each library that it was linked with.
foreach(name PNG GIF SDL SNDFILE MATIO JSONC EXPAT)
  if(VICINAL_PORTABLE AND VICINAL_${name} STREQUAL AUTO)
    set(VICINAL_${name} OFF)
  endif()
endforeach()

macro(find_optional package setting)
  if(${setting} STREQUAL AUTO)
    find_package(${package} ${ARGN})
  elseif(${setting})
    find_package(${package} ${ARGN} REQUIRED)
  endif()
endmacro()

# The sources follow.
macro(add_format name folders libraries)
  target_sources(vicinal_files PRIVATE ${ARGN})
  target_compile_definitions(vicinal_files PRIVATE VC_HAVE_${name})
  target_include_directories(vicinal_files SYSTEM PRIVATE ${folders})
  list(APPEND io_libraries ${libraries})
endmacro()

find_optional(PNG VICINAL_PNG)
if(PNG_FOUND)
  add_format(PNG "${PNG_INCLUDE_DIRS}" "${PNG_LIBRARIES}" src/files/raster/png.c)
endif()

find_optional(GIF VICINAL_GIF 5)
if(GIF_FOUND)
  add_format(GIF "${GIF_INCLUDE_DIRS}" "${GIF_LIBRARIES}" src/files/raster/gif.c
             src/files/raster/gif_read.c)
endif()

find_package(ZLIB)
if(ZLIB_FOUND)
  add_format(ZLIB "${ZLIB_INCLUDE_DIRS}" "${ZLIB_LIBRARIES}" src/files/packed.c)
endif()

# For a library that is found by its header.
macro(find_format name library header)
  if(VICINAL_${name})
    set(required REQUIRED)
    if(VICINAL_${name} STREQUAL AUTO)
      set(required "")
    endif()
    find_path(${name}_INCLUDE_DIR ${header} ${required})
    find_library(${name}_LIBRARY ${library} ${required})
    if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
      add_format(${name} ${${name}_INCLUDE_DIR} ${${name}_LIBRARY} ${ARGN})
    endif()
  endif()
endmacro()

find_format(SNDFILE sndfile sndfile.h src/files/raster/wav.c)
find_format(MATIO matio matio.h src/files/raster/mat.c src/files/raster/mat_choose.c)
find_format(EXPAT expat expat.h src/files/raster/vti_read.c src/files/raster/vtk_cells.c)
find_format(JSONC json-c json-c/json_types.h src/files/text/json.c
            src/files/vector/geojson_read.c src/files/vector/geojson_members.c) # from 0.14 on

find_optional(GDAL VICINAL_GDAL 3.4)
if(GDAL_FOUND)
  file(GLOB gdal_sources CONFIGURE_DEPENDS src/files/gdal/*.c)
  add_format(GDAL "$<TARGET_PROPERTY:GDAL::GDAL,INTERFACE_INCLUDE_DIRECTORIES>" "" ${gdal_sources})
  # A build for other machines names no path of this one.
  target_compile_definitions(vicinal_files PRIVATE
      VC_GDAL_LIBRARY="$<$<NOT:$<BOOL:${VICINAL_PORTABLE}>>:$<TARGET_FILE:GDAL::GDAL>>")

  set(function_list src/files/gdal/functions.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${function_list})
  file(READ ${function_list} calls)
  string(REGEX MATCHALL " X\\([A-Za-z0-9_]+\\)" calls "${calls}")
  string(REGEX REPLACE " X\\(([A-Za-z0-9_]+)\\);?" "#define \\1 io_gdal_api.\\1\n" calls "${calls}")
  file(CONFIGURE OUTPUT generated/gdal_calls.h CONTENT "${calls}")
  target_include_directories(vicinal_files PRIVATE ${PROJECT_BINARY_DIR}/generated)
endif()

# As in libvicinal, only vicinal_* is global.
add_whole_object(vicinal_io_object io_whole "vicinal_files;vicinal_base"
                 $<TARGET_OBJECTS:vicinal_files> $<TARGET_FILE:vicinal_base>)
add_both_libraries(vicinal_io vicinal_io_object ${io_whole} ${io_libraries})
target_link_libraries(vicinal_io PUBLIC vicinal)
target_link_libraries(vicinal_io_static PUBLIC vicinal_static)
set_target_properties(vicinal_io PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
