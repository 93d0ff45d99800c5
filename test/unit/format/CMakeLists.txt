hpcsample_test(format USES format test_support LABELS asan)
