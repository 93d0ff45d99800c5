// Usage: filtered_waits brief|ignored|asleep
// Waits that the kernel resumes with restart_syscall, under a filter that kills for that call. They
// are repeated so briefly that samples meet their starts, or are woken by ignored signals, or last
// until the input ends. Exits with the number that went wrong.
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "pester.h"

static void kill_for_call(unsigned number) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

static struct timespec length;
static int word;

// Each is true if it timed out.
static int in_nanosleep(void) { return nanosleep(&length, NULL) == 0; }
static int in_nanosleep_with_rest(void) {
  struct timespec rest = length;
  return nanosleep(&rest, &rest) == 0;
}
static int in_poll(void) { return poll(NULL, 0, (int)((length.tv_nsec + 999999) / 1000000)) == 0; }
static int in_futex(void) {
  return syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &length) < 0 && errno == ETIMEDOUT;
}
static int in_futex_until(void) {
  struct timespec end;
  clock_gettime(CLOCK_MONOTONIC, &end);
  end.tv_nsec += length.tv_nsec;
  end = (struct timespec){end.tv_sec + end.tv_nsec / 1000000000, end.tv_nsec % 1000000000};
  return syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 0, &end, NULL, -1) < 0 &&
         errno == ETIMEDOUT;
}

static int (*const waits[])(void) = {in_nanosleep, in_nanosleep_with_rest, in_poll, in_futex,
                                     in_futex_until};
enum { COUNT = sizeof waits / sizeof *waits };

static double time_wait(int (*wait)(void)) {
  const double start = wall_ms();
  CHECK(wait());
  const double took = wall_ms() - start;
  CHECK(took >= (double)length.tv_nsec / 1e6);
  return took;
}

static int try_wait(int (*wait)(void), int brief) {
  length.tv_nsec = brief ? 20000 : 300000000;
  if (!brief) start_pestering(100000);
  kill_for_call(SYS_restart_syscall);
  if (brief) {
    for (const double end = wall_ms() + 400; wall_ms() < end; spin(20000)) time_wait(wait);
    return 0;
  }
  // One that starts over takes at least 400 ms. A busy machine can make one as late.
  for (int attempt = 0; attempt < 6; ++attempt) {
    if (time_wait(wait) < 380) return 0;
  }
  return 1;
}

// Its frame's size is known only to a register, for which a sleeper would be stopped.
NOINLINE void wait_for_input(int count) {
  struct pollfd inputs[count];
  inputs[0] = (struct pollfd){.fd = STDIN_FILENO, .events = POLLIN};
  CHECK(poll(inputs, 1, 100000) == 1);
}

int main(int argc, char** argv) {
  CHECK(argc > 1);
  if (strcmp(argv[1], "asleep") == 0) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    kill_for_call(SYS_restart_syscall);
    say("ready");
    wait_for_input(argc);
    return 0;
  }
  pid_t children[COUNT];
  for (int index = 0; index < COUNT; ++index) {
    children[index] = fork();
    if (children[index] == 0) _exit(try_wait(waits[index], strcmp(argv[1], "brief") == 0));
  }
  int wrong = 0;
  for (int index = 0; index < COUNT; ++index) {
    const int code = exit_code_of(children[index]);
    if (code != 0) printf("wait %d ended with %d\n", index, code);
    wrong += code != 0;
  }
  return wrong;
}
