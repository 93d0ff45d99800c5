hpcsample_library(capture USES unwind proc arch events PRIVATE dep::fmt Threads::Threads)

file(RELATIVE_PATH helper_from_program "${CMAKE_INSTALL_FULL_BINDIR}"
     "${CMAKE_INSTALL_FULL_LIBEXECDIR}/hpcsample")
target_compile_definitions(hpcsample_capture PRIVATE
  HPCSAMPLE_HELPER_FROM_PROGRAM="${helper_from_program}")
