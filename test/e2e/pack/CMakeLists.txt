hpcsample_test(pack_e2e USES test_support synthetic PRIVATE dep::json
               NEEDS hpcsample hpcfnbounds report_mpi example
               LABELS asan ASAN_FILTER "LargeJob.*")
