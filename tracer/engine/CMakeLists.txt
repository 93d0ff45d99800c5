hpcsample_library(engine USES base proc perf ptrace repair capture screening PRIVATE Threads::Threads rt)
