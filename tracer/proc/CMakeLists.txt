hpcsample_library(proc USES base)
