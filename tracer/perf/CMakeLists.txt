hpcsample_library(perf USES base proc PRIVATE Threads::Threads)
