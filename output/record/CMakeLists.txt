hpcsample_library(record USES base format fnbounds names PRIVATE dep::fmt dep::md Threads::Threads)
