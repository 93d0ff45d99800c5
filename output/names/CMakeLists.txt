hpcsample_library(names USES base format fnbounds symbols PRIVATE dep::expat dep::fmt Threads::Threads)
