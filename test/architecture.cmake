# Holds the seam: only the folders LAYER/arch/NAME may know a processor.

set(edge "[^A-Za-z0-9_]")
# Those that AArch64, like every newer port of Linux, lacks.
string(JOIN "|" old_syscalls
  access alarm arch_prctl chmod chown creat dup2 epoll_create epoll_wait eventfd fork futimesat
  getdents getpgrp inotify_init lchown link lstat mkdir mknod open pause pipe poll readlink rename
  rmdir select signalfd stat symlink time unlink utime utimes vfork)
set(leaks
  "user_regs_struct|sys/user\\.h|asm/perf_regs\\.h|PTRACE_[GS]ETREGS|PERF_REG_|[.]gregs"
  "[.>](r[a-d]x|r[sd]i|r[sbi]p|orig_rax|eflags|[fg]s_base)${edge}"
  "${edge}kR([a-d]x|[sd]i|[sbi]p|[89]|1[0-5])${edge}"
  "Zydis|ZYDIS|EM_X86|EM_AARCH|R_X86|R_AARCH|UNW_X86|UNW_AARCH"
  "__x86_64__|__aarch64__|__powerpc|(asm|__asm__)( volatile)?[(]\"[^\"]"
  "include \"[a-z]+/arch/[a-z0-9_]+/"
  "(SYS|__NR)_(${old_syscalls})${edge}"
  "kCfa, true, -[0-9]|using RegisterMask"
  "[Pp]age[A-Za-z_]* *[={] *(409[56]|4 << 10|0x1000|0xfff)|${edge}PAGE_(SIZE|MASK|SHIFT)|& ~?4095"
  ">> 56 [!=]= 0")
list(JOIN leaks "|" leak)

set(checked 0)
foreach(layer fnbounds unwind output tracer)
  file(GLOB_RECURSE files RELATIVE "${SOURCE_DIR}"
       "${SOURCE_DIR}/${layer}/*.cpp" "${SOURCE_DIR}/${layer}/*.hpp")
  list(FILTER files EXCLUDE REGEX "^${layer}/arch/[^/]+/")
  foreach(file IN LISTS files)
    file(STRINGS "${SOURCE_DIR}/${file}" wrong REGEX "${leak}")
    if(wrong)
      message(SEND_ERROR "${file} knows what belongs in ${layer}/arch/NAME: ${wrong}")
    endif()
    math(EXPR checked "${checked} + 1")
  endforeach()
endforeach()
if(checked EQUAL 0)
  message(FATAL_ERROR "No sources under ${SOURCE_DIR}")
endif()
