hpcsample_library(engine USES base proc perf ptrace repair capture python policy samples screening PRIVATE Threads::Threads rt)
