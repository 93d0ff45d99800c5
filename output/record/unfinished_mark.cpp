#include "output/record/unfinished_mark.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "output/format/layout.hpp"
#include "output/format/writer.hpp"
#include "output/record/profile_builder.hpp"
#include "output/record/run_state.hpp"

namespace hpcsample::output {

UnfinishedMark::UnfinishedMark(FileStore& directory, Profile header, const RunInfo& run)
    : directory_(directory) {
  ProfileExtras& extras = *header.extras;
  extras.start_time = extras.end_time = epoch_nanoseconds();
  extras.complete = false;
  header.version = FileVersion::k4;
  header.program_name = header.program_path = run.program;
  header.pid = ::getpid();
  header.rank = run.rank;
  header.metrics =
      describe_metrics(run.metrics, {.metrics = std::vector<MetricTally>(run.metrics.size())});
  header.nodes = {{.id = 2, .kind = NodeKind::kRoot}};
  stem_ = fmt::format("{}/{}-{}-{}", layout::kOwnFolder, file_name_part(extras.host_name),
                      header.pid, extras.start_time);
  try {
    directory.stage([&](int fd) { return write_all(fd, encode_profile(header)); });
    directory.publish_over(stem_ + std::string(layout::kUnfinishedSuffix), Replacement::kCareful);
  } catch (const Error&) {
    directory.remove_if_unused();
    throw;
  }
}

void UnfinishedMark::remove() const {
  directory_.remove(stem_ + std::string(layout::kUnfinishedSuffix));
}

void UnfinishedMark::save(const std::vector<Loss>& losses) {
  if (losses == saved_) return;
  directory_.put(stem_ + std::string(kLossesSuffix), encode_losses(losses));
  saved_ = losses;
}

}  // namespace hpcsample::output
