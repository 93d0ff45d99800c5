hpcsample_test(tracer USES proc ptrace)
