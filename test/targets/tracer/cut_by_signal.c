// Writes that real signals cut short, while samples cut them too. Every count must be true, and
// every signal must arrive exactly once.
#include "common.h"

enum { SIZE = 48 << 20, SIGNALS = 400 };
static unsigned char data[SIZE];
static volatile sig_atomic_t received;

static void on_signal(int signal) { received += signal == SIGRTMIN; }

static int read_and_signal(int fd, pid_t writer) {
  static unsigned char piece[32768];
  long done = 0;
  int sent = 0;
  for (long count; (count = read(fd, piece, sizeof piece)) > 0; done += count) {
    CHECK(done + count <= SIZE && memcmp(piece, data + done, count) == 0);
    for (; sent < done / (SIZE / 2 / SIGNALS) && sent < SIGNALS; ++sent) kill(writer, SIGRTMIN);
  }
  return done != SIZE;
}

int main(void) {
  for (unsigned index = 0; index < SIZE; ++index) data[index] = (index * 2654435761U) >> 24;
  catch_signal(SIGRTMIN, on_signal, SA_RESTART);
  int ends[2];
  CHECK(pipe(ends) == 0);
  const pid_t reader = fork();
  if (reader == 0) {
    close(ends[1]);
    _exit(read_and_signal(ends[0], getppid()));
  }
  int calls = 0;
  for (long done = 0; done < SIZE; ++calls) {
    const int before = received;
    const long count = write(ends[1], data + done, SIZE - done);
    CHECK(count > 0 && (done + count == SIZE || received != before));
    done += count;
  }
  close(ends[1]);
  CHECK(exit_code_of(reader) == 0 && received == SIGNALS && calls > 1);
}
