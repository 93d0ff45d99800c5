hpcsample_library(screening USES base fnbounds proc ptrace capture)
