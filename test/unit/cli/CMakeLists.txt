hpcsample_test(cli USES cli)
