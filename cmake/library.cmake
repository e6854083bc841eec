# libvicinal, static and shared. In each folder, simd_*.c is compiled once for each SIMD level, and
# *.cu, gpu*.c and the folders named cuda only with CUDA.
set(plain_sources "")
set(simd_sources "")
set(gpu_sources "")
foreach(folder base engine meaning window sums call ops)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
       src/${folder}/*.c src/${folder}/*.cu)
  foreach(file IN LISTS found)
    if(file MATCHES "/simd_")
      list(APPEND simd_sources ${file})
    elseif(file MATCHES "\\.cu$|/gpu[a-z_]*\\.c$|/cuda/")
      list(APPEND gpu_sources ${file})
    else()
      list(APPEND plain_sources ${file})
    endif()
  endforeach()
endforeach()
list(REMOVE_ITEM gpu_sources src/engine/cuda/absent.c)

# The code that is compiled around a user's rule goes into the library as text.
file(GLOB embedded CONFIGURE_DEPENDS src/ops/apply/embedded/*)
foreach(header include/vicinal/context include/vicinal/view include/vicinal/values
               src/base/portable src/base/cell src/base/random)
  list(APPEND embedded ${PROJECT_SOURCE_DIR}/${header}.h)
endforeach()
set(texts ${PROJECT_BINARY_DIR}/rule_texts.c)
add_custom_command(
  OUTPUT ${texts}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${embedded}" -DOUTPUT=${texts}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded} cmake/embed.cmake
  VERBATIM)
list(APPEND plain_sources ${texts})

set(parts "")
set(objects "")
macro(add_part name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE include src)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE VC_VERSION="${PROJECT_VERSION}"
                             $<$<BOOL:${have_cuda}>:VC_HAVE_CUDA>)
  list(APPEND parts ${name})
  list(APPEND objects $<TARGET_OBJECTS:${name}>)
endmacro()

add_part(vicinal_plain ${plain_sources})
add_part(vicinal_scalar ${simd_sources})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_part(vicinal_avx2 ${simd_sources})
  target_compile_options(vicinal_avx2 PRIVATE -DVC_LEVEL_AVX2 -mavx2 -mfma -mbmi2 -mtune=skylake)
  add_part(vicinal_avx512 ${simd_sources})
  target_compile_options(vicinal_avx512 PRIVATE -DVC_LEVEL_AVX512 -mavx512f -mavx512bw -mavx512dq
                         -mavx512vl -mfma -mbmi2 -mtune=icelake-server -mprefer-vector-width=512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_part(vicinal_neon ${simd_sources})
  target_compile_definitions(vicinal_neon PRIVATE VC_LEVEL_NEON)
endif()
set(runtime "")
if(have_cuda)
  add_part(vicinal_gpu ${gpu_sources})
  target_include_directories(vicinal_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(vicinal_gpu PRIVATE VC_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  set(runtime $<TARGET_FILE:CUDA::cudart_static>)
else()
  add_part(vicinal_gpu src/engine/cuda/absent.c)
endif()

# Both libraries are made of one object that holds the CUDA runtime too, and in which only vicinal_*
# is global. So the static library needs no toolkit, and cannot clash with a program's own symbols.
# With Clang, CMake prefers LLVM's linker, which cannot dissolve section groups.
set(gnu_ld ${CMAKE_LINKER})
if(gnu_ld MATCHES "lld")
  find_program(VICINAL_GNU_LD ld.bfd REQUIRED)
  set(gnu_ld ${VICINAL_GNU_LD})
endif()
macro(add_whole_object target path depends)
  set(${path} ${PROJECT_BINARY_DIR}/${target}.o)
  add_custom_command(
    OUTPUT ${${path}}
    COMMAND ${gnu_ld} -r --force-group-allocation -o ${${path}} ${ARGN}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=vicinal_* ${${path}}
    DEPENDS ${depends} ${ARGN}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${target} DEPENDS ${${path}})
endmacro()

# The libraries to link follow. In a wheel, a shared library's name has no version.
function(add_both_libraries name object_target object)
  add_library(${name} SHARED ${object})
  add_library(${name}_static STATIC ${object})
  foreach(library ${name} ${name}_static)
    add_dependencies(${library} ${object_target})
    add_library(vicinal::${library} ALIAS ${library})
    set_target_properties(${library} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${library} PRIVATE ${ARGN} pthread m dl rt)
  endforeach()
  if(NOT SKBUILD)
    set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  endif()
  if(NOT VICINAL_SANITIZE)
    target_link_options(${name} PRIVATE -Wl,--no-undefined)
  endif()
endfunction()

add_whole_object(vicinal_object whole "${parts}" ${objects} ${runtime})
add_both_libraries(vicinal vicinal_object ${whole})
