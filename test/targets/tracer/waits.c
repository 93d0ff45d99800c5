// Usage: waits quiet|ignored|real|brief
// Timed waits that the kernel does not restart, each in a process of its own. They must time out on
// time whether left alone, sent ignored signals, or repeated so briefly that samples meet their
// ends; a real signal must interrupt them. Exits with the number that went wrong.
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <netinet/in.h>
#include <poll.h>
#include <pty.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>

#include "pester.h"

static int ms;
static struct timespec limit;
static int fd;
static aio_context_t context;
static char byte;

static void with_timeout(int option) {
  const struct timeval time = {ms / 1000, ms % 1000 * 1000L};
  CHECK(setsockopt(fd, SOL_SOCKET, option, &time, sizeof time) == 0);
}

static int nothing(void) { return 0; }
static int open_epoll(void) { return fd = epoll_create1(0); }
static int open_semaphore(void) { return fd = semget(IPC_PRIVATE, 1, 0600); }
static int open_aio(void) { return (int)syscall(SYS_io_setup, 1, &context); }
static int open_ring(void) {
  struct io_uring_params parameters = {0};
  return fd = (int)syscall(SYS_io_uring_setup, 4, &parameters);
}
static int open_pair(void) {
  int pair[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  fd = pair[0];
  with_timeout(SO_RCVTIMEO);
  with_timeout(SO_SNDTIMEO);
  while (send(fd, &byte, 1, MSG_DONTWAIT) == 1) {
  }
  return fd;
}
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static socklen_t address_size = sizeof address;
static int open_listener(void) {
  fd = socket(AF_UNIX, SOCK_STREAM, 0);
  CHECK(bind(fd, (struct sockaddr*)&address, sizeof(sa_family_t)) == 0 && listen(fd, 0) == 0);
  with_timeout(SO_RCVTIMEO);
  return getsockname(fd, (struct sockaddr*)&address, &address_size);
}
static int open_full_listener(void) {
  open_listener();
  CHECK(connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr*)&address, address_size) == 0);
  fd = socket(AF_UNIX, SOCK_STREAM, 0);
  with_timeout(SO_SNDTIMEO);
  return fd;
}
static int open_terminal(void) {
  struct termios mode = {0};
  mode.c_cc[VTIME] = ms / 100;
  int master = 0;
  return ms < 100 ? -1 : openpty(&master, &fd, NULL, &mode, NULL);
}

static struct epoll_event event;
static struct io_event completion;
static long in_epoll_wait(void) { return epoll_wait(fd, &event, 1, ms); }
static long in_epoll_pwait(void) {
  sigset_t none;
  sigemptyset(&none);
  return epoll_pwait(fd, &event, 1, ms, &none);
}
static long in_epoll_pwait2(void) { return syscall(441, fd, &event, 1, &limit, NULL, 8); }
static long in_sigtimedwait(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGPWR);
  return sigtimedwait(&set, NULL, &limit);
}
static long in_semtimedop(void) { return semtimedop(fd, &(struct sembuf){0, -1, 0}, 1, &limit); }
static long in_io_getevents(void) {
  return syscall(SYS_io_getevents, context, 1, 1, &completion, &limit);
}
static long in_io_pgetevents(void) {
  return syscall(SYS_io_pgetevents, context, 1, 1, &completion, &limit, NULL);
}
static long in_io_uring_enter(void) {
  struct io_uring_getevents_arg argument = {.ts = (unsigned long)&limit};
  return syscall(SYS_io_uring_enter, fd, 0, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
                 &argument, sizeof argument);
}
static long in_recv(void) { return recv(fd, &byte, 1, 0); }
static long in_read(void) { return read(fd, &byte, 1); }
static long in_send(void) { return send(fd, &byte, 1, 0); }
static long in_accept(void) { return accept(fd, NULL, NULL); }
static long in_connect(void) { return connect(fd, (struct sockaddr*)&address, address_size); }
static long in_poll(void) { return poll(NULL, 0, ms); }
static long in_nanosleep(void) { return nanosleep(&limit, NULL); }
static long in_select(void) { return pselect(0, NULL, NULL, NULL, &limit, NULL); }

static const struct Wait {
  const char* name;
  int (*open)(void);
  long (*call)(void);
  int error;
} waits[] = {{"epoll_wait", open_epoll, in_epoll_wait, 0},
             {"epoll_pwait", open_epoll, in_epoll_pwait, 0},
             {"epoll_pwait2", open_epoll, in_epoll_pwait2, 0},
             {"sigtimedwait", nothing, in_sigtimedwait, EAGAIN},
             {"semtimedop", open_semaphore, in_semtimedop, EAGAIN},
             {"io_getevents", open_aio, in_io_getevents, 0},
             {"io_pgetevents", open_aio, in_io_pgetevents, 0},
             {"io_uring_enter", open_ring, in_io_uring_enter, ETIME},
             {"recv", open_pair, in_recv, EAGAIN},
             {"socket read", open_pair, in_read, EAGAIN},
             {"send", open_pair, in_send, EAGAIN},
             {"accept", open_listener, in_accept, EAGAIN},
             {"connect", open_full_listener, in_connect, EAGAIN},
             {"terminal read", open_terminal, in_read, 0},
             {"poll", nothing, in_poll, 0},
             {"nanosleep", nothing, in_nanosleep, 0},
             {"select", nothing, in_select, 0}};

static void on_alarm(int signal) { (void)signal; }

// Returns 0 if right, 1 if wrong, and 2 if only late, which a busy machine can cause.
static int judge(const struct Wait* wait, int want_error) {
  const double start = wall_ms();
  const long result = wait->call();
  const int error = result < 0 ? errno : 0;
  const double took = wall_ms() - start;
  if (error == ENOSYS) return 0;
  const int early = want_error != EINTR && took < ms - 10;  // Some count in scheduler ticks.
  const int verdict = result > 0 || error != want_error || early ? 1
                      : ms > 50 && took > ms * 1.4               ? 2
                                                                 : 0;
  if (verdict != 0) printf("%s = %ld, %s, %.0f ms\n", wait->name, result, strerror(error), took);
  return verdict;
}

static int try_wait(const struct Wait* wait, const char* mode) {
  if (strcmp(mode, "brief") == 0) {
    int wrong = 0;
    for (const double end = wall_ms() + 400; wall_ms() < end;) wrong |= judge(wait, wait->error);
    return wrong;
  }
  const int real = strcmp(mode, "real") == 0;
  if (strcmp(mode, "quiet") != 0) start_pestering(30000);
  catch_signal(SIGALRM, on_alarm, 0);
  // It repeats in case the first comes before the call.
  if (real) setitimer(ITIMER_REAL, &(struct itimerval){{0, 100000}, {0, 100000}}, NULL);
  int verdict = 2;
  for (int attempt = 0; attempt < 4 && verdict == 2; ++attempt) {
    verdict = judge(wait, real ? EINTR : wait->error);
  }
  return verdict;
}

int main(int argc, char** argv) {
  CHECK(argc > 1);
  ms = strcmp(argv[1], "brief") == 0 ? 1 : strcmp(argv[1], "real") == 0 ? 20000 : 300;
  limit = (struct timespec){ms / 1000, ms % 1000 * 1000000L};
  enum { COUNT = sizeof waits / sizeof *waits };
  pid_t children[COUNT];
  for (int index = 0; index < COUNT; ++index) {
    children[index] = fork();
    if (children[index] != 0) continue;
    if (waits[index].open() < 0) exit(0);  // This kernel or container lacks it.
    const int verdict = try_wait(&waits[index], argv[1]);
    if (waits[index].open == open_semaphore) semctl(fd, 0, IPC_RMID);
    exit(verdict);
  }
  int wrong = 0;
  for (int index = 0; index < COUNT; ++index) wrong += exit_code_of(children[index]) != 0;
  return wrong;
}
