#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "tracer/cli_report/unpacked_archive.hpp"

namespace hpcsample::tracer {

/// The measurements that a command's operands stand for. An operand may be a measurement directory,
/// a merged file, an archive of either, or one thread's profile.
class NamedInputs {
 public:
  /// Peers that merge over MPI share no temporary folder, so they unpack nothing. Throws Error.
  explicit NamedInputs(std::vector<std::string> operands, bool unpacks_archives = true);

  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }
  /// Directories and merged files.
  [[nodiscard]] const std::vector<std::string>& measurements() const { return measurements_; }
  /// Of a directory that holds one of these, nothing else is wanted.
  [[nodiscard]] const std::set<std::string>& single_profiles() const { return single_profiles_; }

  /// Throws Error unless each operand is a directory or a merged file as it stands.
  void require_plain(const std::string& action) const;

 private:
  std::string resolve(const std::string& operand, bool unpacks_archives);

  std::vector<std::string> operands_;
  std::vector<std::string> measurements_;
  std::set<std::string> single_profiles_;
  std::deque<UnpackedArchive> archives_;
};

/// The measurement directory in the working directory that was changed last. Throws Error.
std::string newest_measurement_here();

}  // namespace hpcsample::tracer
