hpcsample_test(findings USES test_support PRIVATE dep::json
               NEEDS hpcsample hpcfnbounds findings_targets LABELS asan ASAN_FILTER Loops.*)
set_target_properties(test_findings PROPERTIES UNITY_BUILD ON)

# The walk-through's job needs two cores.
add_test(NAME walk_through COMMAND test_findings --gtest_filter=WalkThrough.*)
set_tests_properties(walk_through PROPERTIES RUN_SERIAL ON TIMEOUT 600)
set_tests_properties(findings PROPERTIES ENVIRONMENT "GTEST_FILTER=-WalkThrough.*")
