// deep DEPTH BYTES: recursion, in frames of the given size.
#include <alloca.h>
#include <pthread.h>
#include <stdlib.h>

#include "burn.h"

static long depth;
static long bytes;

FRAME static void descend(long left) {
  volatile char* frame = alloca(bytes);
  frame[0] = 0;
  if (left > 1) {
    descend(left - 1);
  } else {
    burn(0.2);
  }
  STAY();
}

FRAME static void* worker(void* unused) {
  descend(depth);
  return unused;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  depth = atol(argv[1]);
  bytes = atol(argv[2]);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 << 20);
  pthread_t thread;
  pthread_create(&thread, &attributes, worker, NULL);
  return pthread_join(thread, NULL);
}
