hpcsample_test(recipes USES test_support NEEDS hpcsample hpcfnbounds tracer_targets)
