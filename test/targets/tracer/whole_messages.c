// Receives short messages with MSG_WAITALL into a large buffer, and peeks at a stream that has
// ended. Each call is complete although its count is short, so a "repair" would merge or hang.
#include <netinet/in.h>
#include <sys/socket.h>

#include "common.h"

static char buffer[1024];

static void open_on_loopback(int type, int ends[2]) {
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
  socklen_t size = sizeof address;
  ends[0] = socket(AF_INET, type, 0);
  ends[1] = socket(AF_INET, type, 0);
  CHECK(bind(ends[1], (struct sockaddr*)&address, size) == 0);
  getsockname(ends[1], (struct sockaddr*)&address, &size);
  if (type == SOCK_STREAM) CHECK(listen(ends[1], 1) == 0);
  CHECK(connect(ends[0], (struct sockaddr*)&address, size) == 0);
  if (type == SOCK_STREAM) ends[1] = accept(ends[1], NULL, NULL);
}

static void pass_messages(const int ends[2]) {
  for (const double end = cpu_ms() + 100; cpu_ms() < end;) {
    for (int count = 0; count < 5; ++count) CHECK(send(ends[0], buffer, 16, 0) == 16);
    for (int count = 0; count < 5; ++count) {
      CHECK(recv(ends[1], buffer, sizeof buffer, MSG_WAITALL) == 16);
    }
  }
}

int main(void) {
  alarm(60);
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
  pass_messages(ends);
  CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
  pass_messages(ends);
  open_on_loopback(SOCK_DGRAM, ends);
  pass_messages(ends);

  open_on_loopback(SOCK_STREAM, ends);
  CHECK(send(ends[0], buffer, 16, 0) == 16 && close(ends[0]) == 0);
  for (const double end = cpu_ms() + 100; cpu_ms() < end;) {
    CHECK(recv(ends[1], buffer, sizeof buffer, MSG_WAITALL | MSG_PEEK) == 16);
  }
  return 0;
}
