hpcsample_test(history USES analysis record resources LABELS asan)
set_target_properties(test_history PROPERTIES UNITY_BUILD ON)
