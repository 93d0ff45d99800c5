hpcsample_library(names USES base format fnbounds symbols PRIVATE dep::fmt Threads::Threads)
