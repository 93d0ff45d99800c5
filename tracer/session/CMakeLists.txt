hpcsample_library(session USES base arguments proc sampling capture record counters PRIVATE dep::fmt)
