hpcsample_test(base USES base)
