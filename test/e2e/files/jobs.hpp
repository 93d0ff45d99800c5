#pragma once

#include <csignal>
#include <filesystem>

#include "output/format/reader.hpp"
#include "test/support/child.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {

/// The first metric, by profile. None while the directory is yet to be made.
inline std::vector<double> profile_totals(const std::string& directory) {
  std::vector<double> totals;
  if (!std::filesystem::exists(directory)) return totals;
  for (const std::string& file : output::list_profiles(directory)) {
    double& total = totals.emplace_back();
    for (const output::NodeValue& value : output::read_profile(file).values) {
      if (value.metric == 0) total += value.value;
    }
  }
  return totals;
}

/// varied_work under hpcsample, until its input is closed.
class LastingJob : public Child {
 public:
  LastingJob(const std::string& directory, const Command& options)
      : Child(Command{hpcsample_path(), "-o", directory} + options +
              Command{target_path("varied_work"), "lasting"}),
        directory_(directory) {}

  void await_checkpoint() const {
    await("a checkpoint of each thread", [&] {
      const std::vector<double> totals = profile_totals(directory_);
      return std::count_if(totals.begin(), totals.end(),
                           [](double total) { return total > 0.1; }) == 3;
    });
  }

  void kill_everything() {
    ::kill(-pid(), SIGKILL);
    wait();
  }

 private:
  std::string directory_;
};

}  // namespace hpcsample::test
