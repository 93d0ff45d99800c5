hpcsample_test(tracer_e2e USES test_support proc perf NEEDS hpcsample hpcfnbounds tracer_targets
  LABELS asan tsan
  ASAN_FILTER "-Bias.*:Scale.*"
  TSAN_FILTER "Accuracy.*:PerfSampling.*Wakeup*:PerfSampling.What*:LifeCycle.*Thread*:LifeCycle.*Leader*:Attach.Ends*:Signals.Stop*")

# A yield that really switches is another thing to measure, so these get the CPUs to themselves.
add_test(NAME tracer_bias COMMAND test_tracer_e2e --gtest_filter=Bias.*)
set_tests_properties(tracer_bias PROPERTIES RUN_SERIAL ON TIMEOUT 600)
set_tests_properties(tracer_e2e PROPERTIES ENVIRONMENT "GTEST_FILTER=-Bias.*")
