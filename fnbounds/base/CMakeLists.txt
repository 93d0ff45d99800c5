hpcsample_library(base)
