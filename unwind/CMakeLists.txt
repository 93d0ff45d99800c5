hpcsample_library(unwind USES fnbounds PRIVATE dep::elfutils dep::unwind dep::zydis)
