hpcsample_library(record USES base format fnbounds names pack PRIVATE hpcsample_loops dep::fmt dep::md Threads::Threads)
