hpcsample_test(tracer USES proc perf ptrace)
