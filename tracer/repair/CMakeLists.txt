hpcsample_library(repair USES base proc ptrace capture)
