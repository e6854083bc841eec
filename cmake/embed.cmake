# A script: writes each of FILES into OUTPUT as the C string vc_text_NAME. A rule is compiled with
# no include path, so only a prelude keeps its #include lines.
set(code "")
foreach(file IN LISTS FILES)
  get_filename_component(name ${file} NAME_WE)
  file(READ ${file} text)
  if(NOT name MATCHES "prelude")
    string(REGEX REPLACE "\n#include [^\n]*" "" text "${text}")
  endif()
  string(HEX "${text}" digits)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
  string(APPEND code "const char vc_text_${name}[] = \"${escaped}\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}")
