hpcsample_library(pack USES base format PRIVATE dep::fmt dep::zstd Threads::Threads)
