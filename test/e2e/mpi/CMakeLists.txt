hpcsample_test(mpi USES test_support NEEDS hpcsample hpcfnbounds mpi_targets)
