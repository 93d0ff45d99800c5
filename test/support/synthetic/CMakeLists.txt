hpcsample_library(synthetic USES base format)
