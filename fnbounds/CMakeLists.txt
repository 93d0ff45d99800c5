hpcsample_library(fnbounds USES base PRIVATE dep::elfutils dep::zydis)
