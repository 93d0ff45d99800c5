# Apart from the other tests, and from the sanitizers, since it replaces operator new.
hpcsample_test(record_faults USES record test_support)
