hpcsample_library(jit USES fnbounds proc PRIVATE hpcsample_symbols dep::elfutils)
