// Built with AddressSanitizer, whose leak check fails under ptrace.
#include <stdlib.h>

static void* volatile only_pointer;

int main(void) {
  for (int round = 0; round < 3; ++round) only_pointer = malloc(123);
  only_pointer = NULL;
}
