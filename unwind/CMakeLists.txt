hpcsample_library(unwind USES fnbounds PRIVATE dep::elfutils dep::unwind Threads::Threads)
hpcsample_add_architecture(unwind arch)
