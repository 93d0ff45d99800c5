hpcsample_library(samples USES base policy capture)
