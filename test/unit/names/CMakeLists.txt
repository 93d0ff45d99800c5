hpcsample_test(names USES analysis test_support LABELS asan)
set_target_properties(test_names PROPERTIES UNITY_BUILD ON)
