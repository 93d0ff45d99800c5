hpcsample_test(repair USES repair test_support)
