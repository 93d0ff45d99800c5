hpcsample_library(resources USES base proc arch format PRIVATE Threads::Threads)
