hpcsample_library(engine USES base proc perf ptrace repair capture python policy resources samples screening PRIVATE Threads::Threads rt)
