#include "tracer/capture/module_analyser.hpp"

#include <fmt/core.h>

#include "fnbounds/base/text.hpp"

namespace hpcsample::tracer {

void ModuleAnalyser::start() {
  try {
    helper_.emplace(settings_);
  } catch (const HelperFailure& failure) {
    throw Error("start hpcfnbounds (" + printable(settings_.path) + ")", failure.what(),
                failure.remedy);
  }
}

std::optional<fnbounds::Analysis> ModuleAnalyser::analyse(int file, LoadBias applied_bias,
                                                          const std::string& path) {
  // A helper that died while idle says nothing against this module.
  if (helper_ && !helper_->is_alive()) {
    helper_.reset();
    report_failure("ended unexpectedly");
  }
  if (!helper_ && !restart()) return std::nullopt;
  try {
    fnbounds::Analysis analysis = helper_->analyse(file, applied_bias);
    if (!analysis.damage.empty()) {
      report_file(fmt::format("{} can be read only in part ({}), so it may lack names and callers",
                              printable(path), printable(analysis.damage)));
    }
    return analysis;
  } catch (const HelperFailure& failure) {
    helper_.reset();
    report_failure(fmt::format("failed on {}: {}. Call paths through that file will be partial",
                               printable(path), failure.what()));
  } catch (const Error& refusal) {
    report_file(
        fmt::format("call paths through {} will be partial: {}", printable(path), refusal.what()));
  }
  return std::nullopt;
}

bool ModuleAnalyser::restart() {
  while (restarts_ < kMaxRestarts && !cancelled()) {
    ++restarts_;
    try {
      HelperProcess::Settings quiet = settings_;
      quiet.notify = [](const std::string& /*message*/) {};
      helper_.emplace(std::move(quiet));
      return true;
    } catch (const std::exception&) {
      continue;  // The first failure has been reported, with what follows from further ones.
    }
  }
  return false;
}

void ModuleAnalyser::report_failure(const std::string& what_happened) {
  if (cancelled() || std::exchange(failure_reported_, true)) return;
  settings_.notify(fmt::format(
      "hpcfnbounds ({}) {}. The program runs on. The helper is restarted up to {} times; after "
      "that, call paths end at the first file that it has not seen",
      printable(settings_.path), what_happened, kMaxRestarts));
}

void ModuleAnalyser::report_file(const std::string& message) {
  constexpr int kMaxMessages = 5;
  if (++files_reported_ <= kMaxMessages) settings_.notify(message);
}

}  // namespace hpcsample::tracer
