# What depends on the processor lives in LAYER/arch/NAME. The headers in LAYER/arch say what each
# such folder has to define.

set(HPCSAMPLE_ARCH "${CMAKE_SYSTEM_PROCESSOR}")
if(NOT IS_DIRECTORY "${PROJECT_SOURCE_DIR}/tracer/arch/${HPCSAMPLE_ARCH}")
  message(FATAL_ERROR "hpcsample has not been ported to ${HPCSAMPLE_ARCH} processors.")
endif()

# hpcsample_add_architecture(NAME ARCH_FOLDER)
# Adds the sources for this processor to hpcsample_NAME, and lets the headers in ARCH_FOLDER find
# that processor's native_*.hpp. Its native.cmake links the libraries that it alone needs.
function(hpcsample_add_architecture name folder)
  get_filename_component(native "${folder}/${HPCSAMPLE_ARCH}" ABSOLUTE)
  file(GLOB sources CONFIGURE_DEPENDS "${native}/*.cpp")
  target_sources(hpcsample_${name} PRIVATE ${sources})
  target_include_directories(hpcsample_${name} PUBLIC "${native}")
  include("${native}/native.cmake" OPTIONAL)
endfunction()
