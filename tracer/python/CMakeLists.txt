hpcsample_library(python USES base capture proc PRIVATE dep::fmt)
