hpcsample_test(cli USES cli LABELS asan)
