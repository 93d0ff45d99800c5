hpcsample_library(policy USES base)
