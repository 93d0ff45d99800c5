hpcsample_test(stacks USES replay NEEDS hpcsample hpcfnbounds)
