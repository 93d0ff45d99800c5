hpcsample_test(openmp ALONE USES test_support synthetic PRIVATE dep::json
               NEEDS hpcsample hpcfnbounds LABELS asan ASAN_FILTER Teams.*)
set_target_properties(test_openmp PROPERTIES UNITY_BUILD ON)
