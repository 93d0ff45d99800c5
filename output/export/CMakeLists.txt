hpcsample_library(export USES analysis PRIVATE dep::fmt dep::protozero dep::zlib)
set_target_properties(hpcsample_export PROPERTIES UNITY_BUILD ON)
