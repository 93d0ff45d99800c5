hpcsample_test(python ALONE USES python test_support NEEDS hpcsample hpcfnbounds)
