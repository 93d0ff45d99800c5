# Holds the direction of includes: tracer -> {unwind, output} -> fnbounds.

set(forbidden_in_fnbounds "tracer|unwind|output|test")
set(forbidden_in_unwind "tracer|output|test")
set(forbidden_in_output "tracer|unwind|test")
set(forbidden_in_tracer "test")

set(checked 0)
foreach(layer fnbounds unwind output tracer)
  file(GLOB_RECURSE files "${SOURCE_DIR}/${layer}/*.cpp" "${SOURCE_DIR}/${layer}/*.hpp")
  foreach(file IN LISTS files)
    # Relative includes could get around the rule, so they count too.
    file(STRINGS "${file}" wrong REGEX "^ *# *include *[\"<](${forbidden_in_${layer}}|\\.\\.)/")
    if(wrong)
      message(SEND_ERROR "${file} includes against the direction of the layers: ${wrong}")
    endif()
    math(EXPR checked "${checked} + 1")
  endforeach()
endforeach()
if(checked EQUAL 0)
  message(FATAL_ERROR "No sources under ${SOURCE_DIR}")
endif()
