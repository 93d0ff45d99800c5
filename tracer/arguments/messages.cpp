#include "tracer/arguments/messages.hpp"

#include <unistd.h>

#include <cerrno>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"

namespace hpcsample::cli {

void say(const std::string& message) { write_all(STDERR_FILENO, "hpcsample: " + message + "\n"); }

void print(const std::string& text) {
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE) {
    throw Error::from_errno("write to standard output", errno);
  }
}

}  // namespace hpcsample::cli
