hpcsample_test(files ALONE USES counters format test_support
               NEEDS hpcsample hpcfnbounds touch_pages varied_work)
