hpcsample_library(perf USES base proc arch PRIVATE Threads::Threads)
