hpcsample_library(arguments USES base)
