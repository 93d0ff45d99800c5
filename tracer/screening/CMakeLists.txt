hpcsample_library(screening USES base fnbounds proc ptrace repair)
