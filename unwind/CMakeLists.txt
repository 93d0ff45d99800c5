hpcsample_library(unwind USES fnbounds PRIVATE dep::elfutils dep::unwind dep::zydis Threads::Threads)
hpcsample_add_architecture(unwind arch)
