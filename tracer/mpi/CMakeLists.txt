hpcsample_library(mpi USES base arguments proc events fnbounds capture)
