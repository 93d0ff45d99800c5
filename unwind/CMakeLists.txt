hpcsample_library(unwind USES fnbounds PRIVATE dep::elfutils dep::unwind dep::zydis)
hpcsample_add_architecture(unwind arch)
