/* What ./quickstart profiles: heat spreads over a plate, with a pause for "output" now and then. */
#include <stdio.h>
#include <time.h>

enum { kSide = 512, kSteps = 1500, kStepsBetweenOutputs = 500 };

typedef double Plate[kSide][kSide];

__attribute__((noinline)) static void relax(Plate from, Plate to) {
  for (int y = 1; y < kSide - 1; ++y) {
    for (int x = 1; x < kSide - 1; ++x) {
      to[y][x] = (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]) / 4;
    }
  }
}

__attribute__((noinline)) static double mean_temperature(Plate plate) {
  double sum = 0;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) sum += plate[y][x];
  }
  return sum / (kSide * kSide);
}

__attribute__((noinline)) static double advance(Plate plate, Plate scratch) {
  relax(plate, scratch);
  relax(scratch, plate);
  return mean_temperature(plate);
}

__attribute__((noinline)) static void write_output(int step, double temperature) {
  const struct timespec slow_disk = {.tv_nsec = 100000000};
  nanosleep(&slow_disk, NULL);
  printf("step %4d: mean temperature %.3f\n", step, temperature);
}

int main(void) {
  static Plate plate, scratch;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) plate[y][x] = scratch[y][x] = y == 0 ? 100 : 20;
  }
  for (int step = 1; step <= kSteps; ++step) {
    const double temperature = advance(plate, scratch);
    if (step % kStepsBetweenOutputs == 0) write_output(step, temperature);
  }
  return 0;
}
