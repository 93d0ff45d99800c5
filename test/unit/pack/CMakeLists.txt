hpcsample_test(pack USES pack test_support LABELS asan tsan TSAN_FILTER "*WhileItIsWritten*:Merged*")
