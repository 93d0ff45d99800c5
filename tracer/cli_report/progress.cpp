#include "tracer/cli_report/progress.hpp"

#include <unistd.h>

#include "fnbounds/base/file.hpp"
#include "output/analysis/quantity.hpp"

namespace hpcsample::tracer {

using namespace std::chrono_literals;

Progress::Progress()
    : enabled_(isatty(STDERR_FILENO) == 1), next_(std::chrono::steady_clock::now() + 500ms) {}

Progress::~Progress() {
  if (shown_) write_all(STDERR_FILENO, "\r\033[K");
}

void Progress::update(std::size_t done, std::size_t total) {
  if (!enabled_ || std::chrono::steady_clock::now() < next_) return;
  next_ = std::chrono::steady_clock::now() + 100ms;
  shown_ = true;
  write_all(STDERR_FILENO, "\rhpcsample: reading profile " + report::grouped(done + 1) + " of " +
                               report::grouped(total));
}

}  // namespace hpcsample::tracer
