hpcsample_library(format USES base PRIVATE dep::zlib)
