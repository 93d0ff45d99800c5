hpcsample_library(base PRIVATE dep::fmt dep::utf8proc)
