hpcsample_library(doctor USES base proc record capture counters)
