hpcsample_library(format USES base)
