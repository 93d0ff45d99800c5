hpcsample_library(mpi USES base arguments proc)
