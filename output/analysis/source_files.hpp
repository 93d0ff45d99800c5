#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hpcsample::report {

/// The text of source files, where this machine has them.
class SourceFiles {
 public:
  /// A file is sought under `search`, by ever shorter tails of its recorded path, and then at
  /// that path. `measured_at` is in nanoseconds since the epoch.
  SourceFiles(std::vector<std::string> search, std::uint64_t measured_at);

  /// Printable, with tabs as spaces. Lines count from 1.
  std::optional<std::string> line(const std::string& path, std::uint32_t number);
  /// Its lines may then no longer be the ones that ran.
  bool changed_since_run(const std::string& path);

 private:
  struct File {
    std::string text;
    std::vector<std::size_t> line_starts;
    bool changed = false;
  };

  const File& find(const std::string& path);
  [[nodiscard]] std::optional<File> read(const std::string& path) const;

  std::vector<std::string> search_;
  std::uint64_t measured_at_;
  std::map<std::string, File> files_;
};

}  // namespace hpcsample::report
