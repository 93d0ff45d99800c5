// Usage: transfers [ignored]
// Large blocking transfers in every form. Each must move all its bytes, once and in order, also
// under ignored signals. Exits with the number that went wrong.
#include <fcntl.h>
#include <netinet/in.h>
#include <pty.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "pester.h"

enum { SIZE = 6 << 20, MESSAGES = 512, MESSAGE = SIZE / MESSAGES };
static unsigned char pattern[SIZE];
static unsigned char got[SIZE];
static int ends[2];  // The peer's, and ours.

static void open_pipe(void) { CHECK(pipe(ends) == 0); }
static void open_stream(void) { CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0); }
static void open_packets(void) { CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0); }
static void open_tcp(void) {
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(bind(listener, (struct sockaddr*)&address, size) == 0 && listen(listener, 1) == 0);
  getsockname(listener, (struct sockaddr*)&address, &size);
  ends[1] = socket(AF_INET, SOCK_STREAM, 0);
  setsockopt(ends[1], SOL_SOCKET, SO_ZEROCOPY, &(int){1}, sizeof(int));
  CHECK(connect(ends[1], (struct sockaddr*)&address, size) == 0);
  ends[0] = accept(listener, NULL, NULL);
}
static void open_terminal(void) {
  struct termios mode = {0};
  cfmakeraw(&mode);
  CHECK(openpty(&ends[0], &ends[1], NULL, &mode, NULL) == 0);
}

static struct iovec* in_pieces(unsigned char* data) {
  static struct iovec pieces[4];
  pieces[0] = (struct iovec){data, 1000};
  pieces[1] = (struct iovec){data, 0};
  pieces[2] = (struct iovec){data + 1000, SIZE / 2};
  pieces[3] = (struct iovec){data + 1000 + SIZE / 2, SIZE / 2 - 1000};
  return pieces;
}
static struct mmsghdr* in_messages(unsigned char* data) {
  static struct iovec pieces[MESSAGES];
  static struct mmsghdr messages[MESSAGES];
  for (size_t index = 0; index < MESSAGES; ++index) {
    pieces[index] = (struct iovec){data + index * MESSAGE, MESSAGE};
    messages[index].msg_hdr = (struct msghdr){.msg_iov = &pieces[index], .msg_iovlen = 1};
  }
  return messages;
}
static int pattern_file(void) {
  const int file = fileno(tmpfile());
  CHECK(pwrite(file, pattern, SIZE, 0) == SIZE);
  return file;
}

static long by_write(void) { return write(ends[1], pattern, SIZE); }
static long by_writev(void) { return writev(ends[1], in_pieces(pattern), 4); }
static long by_send(void) { return send(ends[1], pattern, SIZE, 0); }
static long by_zero_copy(void) { return send(ends[1], pattern, SIZE, MSG_ZEROCOPY); }
static long by_sendmsg(void) {
  return sendmsg(ends[1], &(struct msghdr){.msg_iov = in_pieces(pattern), .msg_iovlen = 4}, 0);
}
static long by_sendmmsg(void) {
  return sendmmsg(ends[1], in_messages(pattern), MESSAGES, 0) * (long)MESSAGE;
}
static long by_sendfile(void) { return sendfile(ends[1], pattern_file(), &(off_t){0}, SIZE); }
static long by_recv(void) { return recv(ends[1], got, SIZE, MSG_WAITALL); }
static long by_recvmsg(void) {
  return recvmsg(ends[1], &(struct msghdr){.msg_iov = in_pieces(got), .msg_iovlen = 4},
                 MSG_WAITALL);
}
static long by_recvmmsg(void) {
  return recvmmsg(ends[1], in_messages(got), MESSAGES, 0, NULL) * (long)MESSAGE;
}
static long by_file_copy(void) {
  const int copy = fileno(tmpfile());
  const long count = sendfile(copy, pattern_file(), NULL, SIZE);
  return pread(copy, got, SIZE, 0) == count ? count : -1;
}
static long by_copy_range(void) {
  const int copy = fileno(tmpfile());
  const long count = copy_file_range(pattern_file(), NULL, copy, NULL, SIZE, 0);
  return pread(copy, got, SIZE, 0) == count ? count : -1;
}
static long from_generators(void) {
  const long counts[] = {read(open("/dev/zero", O_RDONLY), got, SIZE),
                         readv(open("/dev/urandom", O_RDONLY), in_pieces(got), 4),
                         getrandom(got, SIZE, 0)};
  memcpy(got, pattern, SIZE);
  return counts[0] != SIZE ? counts[0] : counts[1] != SIZE ? counts[1] : counts[2];
}

enum Peer { NONE, READS, WRITES };
static const struct Transfer {
  const char* name;
  void (*open)(void);
  enum Peer peer;
  long (*call)(void);
} transfers[] = {{"pipe write", open_pipe, READS, by_write},
                 {"pipe writev", open_pipe, READS, by_writev},
                 {"terminal write", open_terminal, READS, by_write},
                 {"socket write", open_stream, READS, by_write},
                 {"send", open_tcp, READS, by_send},
                 {"zero-copy send", open_tcp, READS, by_zero_copy},
                 {"sendmsg", open_stream, READS, by_sendmsg},
                 {"sendmmsg", open_packets, READS, by_sendmmsg},
                 {"sendfile", open_stream, READS, by_sendfile},
                 {"recv", open_tcp, WRITES, by_recv},
                 {"recvmsg", open_stream, WRITES, by_recvmsg},
                 {"recvmmsg", open_packets, WRITES, by_recvmmsg},
                 {"file sendfile", open_pipe, NONE, by_file_copy},
                 {"copy_file_range", open_pipe, NONE, by_copy_range},
                 {"generators", open_pipe, NONE, from_generators}};

static int be_peer(enum Peer peer) {
  close(ends[1]);
  long done = 0;
  for (long count = 1; peer != NONE && done < SIZE && count > 0; done += count) {
    count = peer == READS ? read(ends[0], got + done, MESSAGE)
                          : write(ends[0], pattern + done, MESSAGE);
  }
  // Anything more would be a byte that was sent twice.
  return peer == READS && (memcmp(got, pattern, SIZE) != 0 || read(ends[0], got, 1) > 0);
}

static int try_transfer(const struct Transfer* transfer, int pestered) {
  transfer->open();
  const pid_t peer = fork();
  if (peer == 0) _exit(be_peer(transfer->peer));
  close(ends[0]);
  const pid_t pest = pestered ? start_pestering(300) : 0;
  const long count = transfer->call();
  if (pestered) stop_pestering(pest);
  close(ends[1]);
  const int damaged =
      exit_code_of(peer) != 0 || (transfer->peer != READS && memcmp(got, pattern, SIZE) != 0);
  if (count == SIZE && !damaged) return 0;
  printf("%s = %ld%s\n", transfer->name, count, damaged ? ", wrong data" : "");
  return 1;
}

int main(int argc, char** argv) {
  (void)argv;
  for (unsigned index = 0; index < SIZE; ++index) pattern[index] = (index * 2654435761U) >> 24;
  int wrong = 0;
  for (size_t index = 0; index < sizeof transfers / sizeof *transfers; ++index) {
    const pid_t child = fork();
    if (child == 0) exit(try_transfer(&transfers[index], argc > 1));
    wrong += exit_code_of(child) != 0;
  }
  return wrong;
}
