// Plain calls in the first thread and in a second, ending in a call that does not return.
#include <pthread.h>
#include <stdlib.h>

#include "burn.h"

FRAME static void inner(void) {
  burn(0.04);
  STAY();
}
FRAME static void outer(void) {
  inner();
  STAY();
}
FRAME static void* worker(void* unused) {
  outer();
  return unused;
}
FRAME __attribute__((noreturn)) static void leave(void) {
  burn(0.04);
  exit(0);
}
FRAME static void last_call(void) { leave(); }
FRAME __attribute__((constructor)) static void construct(void) {
  burn(0.04);
  STAY();
}
FRAME __attribute__((destructor)) static void destruct(void) {
  burn(0.04);
  STAY();
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, worker, NULL);
  pthread_join(thread, NULL);
  outer();
  last_call();
}
