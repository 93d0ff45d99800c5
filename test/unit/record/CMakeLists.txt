hpcsample_test(record USES record test_support LABELS asan tsan TSAN_FILTER "Checkpoints*")
