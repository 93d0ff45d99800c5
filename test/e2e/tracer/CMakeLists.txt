hpcsample_test(tracer_e2e USES test_support proc NEEDS hpcsample hpcfnbounds tracer_targets
  LABELS asan tsan
  ASAN_FILTER "-Bias.*:Scale.*"
  TSAN_FILTER "Accuracy.*:LifeCycle.*Thread*:LifeCycle.*Leader*:Attach.Ends*:Signals.Stop*")
