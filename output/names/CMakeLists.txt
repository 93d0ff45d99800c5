hpcsample_library(names USES base format pack fnbounds symbols PRIVATE dep::expat dep::fmt Threads::Threads)
