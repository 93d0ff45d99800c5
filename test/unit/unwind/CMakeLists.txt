hpcsample_test(unwind USES replay ptrace PRIVATE dep::unwind NEEDS hpcfnbounds
               LABELS asan ASAN_FILTER "-*Oracle*")
