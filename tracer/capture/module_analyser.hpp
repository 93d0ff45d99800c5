#pragma once

#include <optional>
#include <string>

#include "tracer/capture/helper_process.hpp"

namespace hpcsample::tracer {

/// Keeps a helper running for a whole run, and tells the user what goes wrong with it.
class ModuleAnalyser {
 public:
  static constexpr int kMaxRestarts = 3;

  explicit ModuleAnalyser(HelperProcess::Settings settings) : settings_(std::move(settings)) {}

  /// Makes the one attempt at a handshake. Throws Error. Without it, the first file starts a
  /// helper.
  void start();

  /// Nothing if `file` cannot be analysed. The caller does not ask again.
  std::optional<fnbounds::Analysis> analyse(int file, LoadBias applied_bias,
                                            const std::string& path);

 private:
  bool restart();
  void report_failure(const std::string& what_happened);
  void report_file(const std::string& message);
  [[nodiscard]] bool cancelled() const { return settings_.cancellation->requested; }

  HelperProcess::Settings settings_;
  std::optional<HelperProcess> helper_;
  int restarts_ = 0;
  int files_reported_ = 0;
  bool failure_reported_ = false;
};

}  // namespace hpcsample::tracer
