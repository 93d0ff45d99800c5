// Prints its effective user and its arguments. The tests make a set-uid copy.
#include "common.h"

int main(int argc, char** argv) {
  printf("euid %d", (int)geteuid());
  for (int index = 1; index < argc; ++index) printf(" [%s]", argv[index]);
  printf(" %s\n", getenv("WORD"));
}
