hpcsample_test(unwind USES replay NEEDS hpcfnbounds LABELS asan ASAN_FILTER "-*Oracle*")
