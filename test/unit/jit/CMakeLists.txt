hpcsample_test(jit USES jit test_support LABELS asan)
