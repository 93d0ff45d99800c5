hpcsample_library(mpi USES base arguments proc fnbounds capture PRIVATE Threads::Threads)
