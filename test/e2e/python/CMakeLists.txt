hpcsample_test(python USES python test_support NEEDS hpcsample hpcfnbounds)
