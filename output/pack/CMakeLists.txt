hpcsample_library(pack USES base format PRIVATE dep::fmt dep::zlib dep::zstd Threads::Threads)
