hpcsample_library(stacks USES mpi names supervisor PRIVATE dep::json)
