hpcsample_library(arch USES base proc unwind)
hpcsample_add_architecture(arch .)

# The names of the system calls come from the kernel's own header.
file(CONFIGURE OUTPUT syscall_numbers.c CONTENT "#include <asm/unistd.h>\n")
execute_process(COMMAND "${CMAKE_C_COMPILER}" -E -dM "${CMAKE_CURRENT_BINARY_DIR}/syscall_numbers.c"
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define __NR_[a-z0-9_]+ [0-9]+" syscalls "${macros}")
list(TRANSFORM syscalls REPLACE "#define __NR_([a-z0-9_]+) ([0-9]+)" "case \\2: return \"\\1\"@end@")
list(SORT syscalls COMPARE NATURAL)
list(JOIN syscalls "\n" cases)
set(end ";")
file(CONFIGURE OUTPUT syscall_names.inc CONTENT "${cases}\n" @ONLY)
target_include_directories(hpcsample_arch SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
