hpcsample_test(python_reading USES python names test_support LABELS asan)
