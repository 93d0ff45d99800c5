hpcsample_library(stacks USES mpi names session PRIVATE dep::json)
