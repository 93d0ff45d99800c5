hpcsample_library(capture USES unwind jit proc arch events PRIVATE dep::fmt Threads::Threads)
