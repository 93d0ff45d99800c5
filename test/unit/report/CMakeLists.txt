hpcsample_test(report USES analysis)
set_target_properties(test_report PROPERTIES UNITY_BUILD ON)
