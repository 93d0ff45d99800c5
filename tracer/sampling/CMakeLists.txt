hpcsample_library(sampling USES base proc ptrace repair capture screening PRIVATE Threads::Threads)
