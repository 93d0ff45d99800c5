// A handler on an alternate stack, interrupted by another.
#include <signal.h>
#include <stdlib.h>

#include "burn.h"

FRAME static void second_handler(int number) {
  burn(0.06);
  (void)number;
  STAY();
}
FRAME static void first_handler(int number) {
  raise(SIGUSR2);
  (void)number;
  STAY();
}
FRAME static void interrupted(void) {
  raise(SIGUSR1);
  STAY();
}

int main(void) {
  const stack_t stack = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
  sigaltstack(&stack, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = first_handler, .sa_flags = SA_ONSTACK},
            NULL);
  sigaction(SIGUSR2, &(struct sigaction){.sa_handler = second_handler}, NULL);
  interrupted();
  return 0;
}
