#include "tracer/cli_report/named_inputs.hpp"

#include <algorithm>
#include <filesystem>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/format/layout.hpp"
#include "output/pack/merged_file.hpp"
#include "output/pack/record.hpp"

namespace hpcsample::tracer {
namespace {

namespace fs = std::filesystem;

/// Looks only at the first entries, since the folder may be anything, such as a home directory.
bool holds_file_ending_in(const fs::path& folder, std::string_view suffix) {
  constexpr int kMostEntries = 1000;
  std::error_code failed;
  int seen = 0;
  for (fs::directory_iterator entry(folder, failed); entry != end(entry) && ++seen <= kMostEntries;
       entry.increment(failed)) {
    if (entry->path().native().ends_with(suffix)) return true;
  }
  return false;
}

bool is_measurement_directory(const fs::path& folder) {
  const fs::path own = folder / output::layout::kOwnFolder;
  return holds_file_ending_in(folder, ".hpcrun") ||
         holds_file_ending_in(own, output::kPackSuffix) ||
         holds_file_ending_in(own, output::layout::kUnfinishedSuffix);
}

std::string only_measurement_in(const fs::path& unpacked, const std::string& archive) {
  if (is_measurement_directory(unpacked)) return unpacked;
  std::vector<fs::path> found;
  for (fs::recursive_directory_iterator entry(unpacked); entry != end(entry); ++entry) {
    if (entry->is_directory() ? is_measurement_directory(*entry)
                              : output::MergedFile::is_at(entry->path())) {
      found.push_back(*entry);
      entry.disable_recursion_pending();
    }
  }
  if (found.size() == 1) return found.front();
  const std::string action = "report on " + printable(archive);
  if (found.empty()) {
    throw Error(action, "the archive holds no measurement",
                "Pack the whole directory that the run printed.");
  }
  std::sort(found.begin(), found.end());
  const auto inside = [&](const fs::path& path) {
    return printable(path.lexically_relative(unpacked).native());
  };
  throw Error(action,
              "the archive holds " + std::to_string(found.size()) + " measurements, such as " +
                  inside(found[0]) + " and " + inside(found[1]),
              "Unpack it, and name the ones that you want.");
}

}  // namespace

NamedInputs::NamedInputs(std::vector<std::string> operands, bool unpacks_archives)
    : operands_(std::move(operands)) {
  for (const std::string& operand : operands_) {
    std::string measurement = resolve(operand, unpacks_archives);
    if (std::find(measurements_.begin(), measurements_.end(), measurement) == measurements_.end()) {
      measurements_.push_back(std::move(measurement));
    }
  }
}

std::string NamedInputs::resolve(const std::string& operand, bool unpacks_archives) {
  const fs::path path = operand;
  std::error_code ignored;
  if (!is_regular_file(path, ignored) || output::MergedFile::is_at(operand)) return operand;
  if (path.extension() == ".hpcrun") {
    // Its names are saved beside it.
    const fs::path directory = path.has_parent_path() ? path.parent_path() : ".";
    single_profiles_.insert(directory / path.filename());
    return directory;
  }
  if (!unpacks_archives) return operand;
  const std::optional<std::string>& folder = archives_.emplace_back(operand).folder();
  return folder ? only_measurement_in(*folder, operand) : operand;
}

void NamedInputs::require_plain(const std::string& action) const {
  for (const std::string& operand : operands_) {
    if (std::find(measurements_.begin(), measurements_.end(), operand) != measurements_.end()) {
      continue;
    }
    throw Error(action, printable(operand) + " is not a measurement directory",
                single_profiles_.empty() ? "Unpack it first." : "Name the whole directory.");
  }
}

std::string newest_measurement_here() {
  std::vector<std::pair<fs::file_time_type, fs::path>> folders;
  std::error_code failed;
  for (fs::directory_iterator entry(".", failed); entry != end(entry); entry.increment(failed)) {
    std::error_code gone;
    if (entry->is_directory(gone)) folders.emplace_back(entry->last_write_time(gone), *entry);
  }
  std::sort(folders.rbegin(), folders.rend());
  if (is_measurement_directory(".")) return ".";
  for (const auto& [changed, folder] : folders) {
    if (!is_measurement_directory(folder)) continue;
    // Reports print it as an operand, which must not look like an option.
    return folder.filename().native().starts_with('-') ? folder : folder.filename();
  }
  throw Error("report", "no measurement directory was named, and there is none here",
              "Run `hpcsample report DIR`, with the directory that the run printed.");
}

}  // namespace hpcsample::tracer
