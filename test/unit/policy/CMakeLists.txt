hpcsample_test(policy USES policy LABELS asan)
