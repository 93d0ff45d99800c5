hpcsample_test(history_e2e ALONE USES test_support synthetic PRIVATE dep::json
               NEEDS hpcsample hpcfnbounds stages uses_resources
               LABELS asan tsan TSAN_FILTER "Resources.Io*")
set_target_properties(test_history_e2e PROPERTIES UNITY_BUILD ON)
