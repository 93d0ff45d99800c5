hpcsample_test(tracer_e2e ALONE USES test_support proc perf
  NEEDS hpcsample hpcfnbounds tracer_targets LABELS asan tsan
  ASAN_FILTER "-Bias.*:Scale.*"
  TSAN_FILTER "Accuracy.*:PerfSampling.*Wakeup*:PerfSampling.What*:LifeCycle.*Thread*:LifeCycle.*Leader*:Attach.Ends*:Signals.Stop*")
