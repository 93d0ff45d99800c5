hpcsample_dependency(zydis PACKAGE Zydis HEADER Zydis/Zydis.h LIBRARIES Zydis
  DEBIAN libzydis-dev SPACK zydis
  VERSION_IN Zydis/Zydis.h VERSION_PATTERN "define ZYDIS_VERSION [^\n]*0x000([0-9])000([0-9])"
  AT_LEAST 4.0 SYMBOL ZydisFormatterInit CARRIES Zycore)
# Zydis's headers include these, which Spack keeps in a prefix of their own.
hpcsample_dependency(zycore PACKAGE Zycore HEADER Zycore/Types.h
  DEBIAN libzycore-dev SPACK zycore-c)
if(TARGET dep::zydis AND TARGET dep::zycore)
  target_link_libraries(dep::zydis INTERFACE dep::zycore)
endif()
