#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "fnbounds/base/file.hpp"
#include "output/analysis/view.hpp"
#include "tracer/cli_report/shared_options.hpp"

namespace hpcsample::tracer {

/// Redraws the last few seconds of a running job until that ends or the user does. Throws Error.
void show_live(const std::vector<std::string>& directories, const SharedOptions& options,
               report::View view);

/// The same in a child process, for as long as this lives, beside an attach that writes to
/// `directory`. Leaving the view ends the attach. Make it while there is one thread.
class LiveCompanion {
 public:
  /// Throws Error.
  explicit LiveCompanion(const std::string& directory);
  LiveCompanion(const LiveCompanion&) = delete;
  ~LiveCompanion();

 private:
  UniqueFd session_;
  pid_t pid_ = 0;
};

}  // namespace hpcsample::tracer
