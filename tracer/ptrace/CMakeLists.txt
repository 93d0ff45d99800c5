hpcsample_library(ptrace USES base proc arch)
