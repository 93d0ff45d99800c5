hpcsample_library(fnbounds USES base PRIVATE dep::elfutils dep::zstd)
hpcsample_add_architecture(fnbounds arch)
