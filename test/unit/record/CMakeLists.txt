hpcsample_test(record USES record test_support PRIVATE ${CMAKE_DL_LIBS}
               LABELS asan tsan TSAN_FILTER "Checkpoints*")
