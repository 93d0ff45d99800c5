hpcsample_library(sampling USES base proc perf ptrace repair capture screening PRIVATE Threads::Threads rt)
