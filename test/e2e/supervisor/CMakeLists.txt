hpcsample_test(supervisor USES test_support proc NEEDS hpcsample hpcfnbounds tracer_targets
  LABELS asan ASAN_FILTER "StandIn.*")
