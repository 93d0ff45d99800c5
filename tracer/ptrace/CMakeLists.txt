hpcsample_library(ptrace USES base proc)

# The names of the system calls come from the kernel's own header.
file(CONFIGURE OUTPUT call_numbers.c CONTENT "#include <asm/unistd.h>\n")
execute_process(COMMAND "${CMAKE_C_COMPILER}" -E -dM "${CMAKE_CURRENT_BINARY_DIR}/call_numbers.c"
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define __NR_[a-z0-9_]+ [0-9]+" calls "${macros}")
list(TRANSFORM calls REPLACE "#define __NR_([a-z0-9_]+) ([0-9]+)" "case \\2: return \"\\1\"@end@")
list(SORT calls COMPARE NATURAL)
list(JOIN calls "\n" cases)
set(end ";")
file(CONFIGURE OUTPUT call_names.inc CONTENT "${cases}\n" @ONLY)
target_include_directories(hpcsample_ptrace SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
