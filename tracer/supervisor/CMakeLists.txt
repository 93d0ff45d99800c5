hpcsample_library(supervisor USES base arguments proc engine capture record counters PRIVATE dep::fmt)
