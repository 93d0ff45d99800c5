hpcsample_test(harm USES test_support proc PRIVATE dep::json
  NEEDS hpcsample hpcfnbounds tracer_targets LABELS asan)
