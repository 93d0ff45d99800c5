// Usage: scalable [VECTOR_BYTES]
// Frames whose size depends on the length of SVE vectors, which it may change first.
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "burn.h"

#ifndef WORK
#define WORK burn(0.04)
#endif

FRAME static void work(svfloat64_t* vector) {
  WORK;
  *vector = svadd_x(svptrue_b64(), *vector, 1);
}

// Takes a vector, so it has to save those of its caller.
FRAME static svfloat64_t with_saved_vectors(svfloat64_t vector) {
  work(&vector);
  return vector;
}

FRAME static double with_local_vectors(void) {
  svfloat64_t first = svdup_f64(1);
  svfloat64_t second = with_saved_vectors(first);
  work(&first);
  work(&second);
  return svaddv(svptrue_b64(), svmul_x(svptrue_b64(), first, second));
}

int main(int argc, char** argv) {
  if (argc > 1 && prctl(PR_SVE_SET_VL, atoi(argv[1])) < 0) return 2;
  return with_local_vectors() <= 0;
}
#endif
