// Usage: gaps MILLISECONDS DEPTH [WARM_UP_MILLISECONDS [mixed]]
// Spins under DEPTH frames and prints how much time was taken from it, in gaps of 2 us to 1 ms.
// Also prints the mean length of the gaps that recur every 4 ms, which are the machine's own ticks.
// When mixed, it also makes a short system call every 3 us and sleeps for 0.3 ms every 10 ms; what
// a sleep lasts longer counts as taken too.

#include "common.h"
#include "ticks.h"

enum { MOST_GAPS = 1 << 16 };
static struct {
  double start;
  double length;
} gaps[MOST_GAPS];
static int count;
static int mixed;
static double next_call;
static double next_sleep;

// Returns for how long it meant to sleep, in milliseconds like `now`.
INLINE double call_or_sleep(double now) {
  if (!mixed || now < next_call) return 0;
  next_call = now + 0.003;
  getppid();
  if (now < next_sleep) return 0;
  next_sleep = now + 10;
  usleep(300);
  return 0.3;
}

static int has_gap_near(int from, int step, double time) {
  const double nearness = 0.015;
  for (int index = from; index >= 0 && index < count; index += step) {
    const double beyond = step * (gaps[index].start - time);
    if (beyond > -nearness) return beyond < nearness;
  }
  return 0;
}

static double mean_tick(void) {
  double sum = 0;
  int ticks = 0;
  for (int index = 0; index < count; ++index) {
    if (has_gap_near(index, -1, gaps[index].start - 4) &&
        has_gap_near(index, 1, gaps[index].start + 4)) {
      sum += gaps[index].length;
      ++ticks;
    }
  }
  return ticks > 0 ? sum / ticks : 0;
}

NOINLINE void measure(double length, double warm_up) {
  memset(gaps, 0, sizeof gaps);  // Page faults would be gaps too.
  const double start = wall_ms();
  const unsigned long long first = read_ticks();
  while (wall_ms() < start + 2 + warm_up) call_or_sleep(wall_ms() - start);
  const double ticks_a_ms = (double)(read_ticks() - first) / (wall_ms() - start);
  const unsigned long long shortest = (unsigned long long)(ticks_a_ms / 500);
  const unsigned long long longest = (unsigned long long)ticks_a_ms;
  unsigned long long lost = 0;
  unsigned long long last = read_ticks();
  for (const unsigned long long end = last + (unsigned long long)(length * ticks_a_ms);
       last < end;) {
    last += (unsigned long long)(ticks_a_ms * call_or_sleep((double)(last - first) / ticks_a_ms));
    const unsigned long long now = read_ticks();
    if (now - last > shortest && now - last < longest) {
      lost += now - last;
      if (count < MOST_GAPS) {
        gaps[count].start = (double)(last - first) / ticks_a_ms;
        gaps[count++].length = (double)(now - last) / ticks_a_ms;
      }
    }
    last = now;
  }
  printf("lost %f\ntick %f\n", (double)lost / ticks_a_ms, mean_tick());
}

NOINLINE void descend(int depth, double length, double warm_up) {
  depth > 1 ? descend(depth - 1, length, warm_up) : measure(length, warm_up);
}

int main(int argc, char** argv) {
  CHECK(argc > 2);
  mixed = argc > 4;
  descend(atoi(argv[2]), atof(argv[1]), argc > 3 ? atof(argv[3]) : 0);
}
