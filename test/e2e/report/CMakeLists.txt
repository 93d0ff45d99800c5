hpcsample_test(report_e2e USES test_support synthetic PRIVATE dep::json
               NEEDS hpcsample hpcfnbounds hpcunpack cold_part planted stages uneven_region
               LABELS asan ASAN_FILTER -Page.*:Consumers.*:RealRun.*)
set_target_properties(test_report_e2e PROPERTIES UNITY_BUILD ON)
