hpcsample_library(fnbounds USES base PRIVATE dep::elfutils)
hpcsample_add_architecture(fnbounds arch)
