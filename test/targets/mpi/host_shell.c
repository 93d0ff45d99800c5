/* A stand-in for ssh and its server, over a socket file for each host in the folder $HOST_SOCKETS.
 *   host_shell --serve HOST     runs the commands that arrive, on the caller's standard streams
 *   host_shell [-x] HOST WORD...  joins the words for a shell there, and exits as that does
 * As with ssh, a command is no descendant of its caller and gets none of its variables. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kStreams = 3, kUnreachable = 255 };

static char command[65536];
static struct iovec text = {command, sizeof command - 1};
static _Alignas(struct cmsghdr) char control[CMSG_SPACE(kStreams * sizeof(int))];
static struct msghdr message = {
    .msg_iov = &text, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};

static int run_request(int caller) {
  signal(SIGCHLD, SIG_DFL);
  if (recvmsg(caller, &message, MSG_CMSG_CLOEXEC) <= 0) return 1;
  int streams[kStreams];
  memcpy(streams, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof streams);
  const int shell = fork();
  if (shell == 0) {
    setsid();
    signal(SIGINT, SIG_DFL);
    for (int i = 0; i < kStreams; ++i) dup2(streams[i], i);
    _exit(execl("/bin/sh", "sh", "-c", command, NULL));
  }
  int status = 0;
  waitpid(shell, &status, 0);
  const unsigned char code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return send(caller, &code, 1, MSG_NOSIGNAL) != 1;
}

static int serve(int listener, const struct sockaddr_un* address) {
  signal(SIGCHLD, SIG_IGN);
  if (bind(listener, (const struct sockaddr*)address, sizeof *address) != 0) return 1;
  listen(listener, 64);
  printf("%s is up\n", strrchr(address->sun_path, '/') + 1);
  fflush(stdout);
  for (int caller; (caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(caller)) {
    if (fork() == 0) _exit(run_request(caller));
  }
  return 1;
}

static int call(int host, const struct sockaddr_un* address, char** words) {
  if (connect(host, (const struct sockaddr*)address, sizeof *address) != 0) {
    perror("no route to that host");
    return kUnreachable;
  }
  for (text.iov_len = 0; *words != NULL && text.iov_len < sizeof command; ++words) {
    text.iov_len += snprintf(command + text.iov_len, sizeof command - text.iov_len, "%s ", *words);
  }
  const int streams[kStreams] = {0, 1, 2};
  struct cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = (struct cmsghdr){CMSG_LEN(sizeof streams), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA(header), streams, sizeof streams);
  unsigned char code = kUnreachable;
  if (text.iov_len >= sizeof command || sendmsg(host, &message, 0) < 0) return code;
  return read(host, &code, 1) == 1 ? code : kUnreachable;
}

int main(int argc, char** argv) {
  const int serves = argc > 1 && strcmp(argv[1], "--serve") == 0;
  char** word = argv + 1;
  while (*word != NULL && **word == '-') ++word;
  if (*word == NULL || getenv("HOST_SOCKETS") == NULL) return kUnreachable;
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s/%s", getenv("HOST_SOCKETS"), *word);
  const int end = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  return serves ? serve(end, &address) : call(end, &address, word + 1);
}
