hpcsample_test(loops USES loops test_support LABELS asan)
set_target_properties(test_loops PROPERTIES UNITY_BUILD ON)
