hpcsample_test(findings ALONE USES test_support PRIVATE dep::json
               NEEDS hpcsample hpcfnbounds findings_targets LABELS asan ASAN_FILTER Loops.*)
set_target_properties(test_findings PROPERTIES UNITY_BUILD ON)
