#pragma once

#include <sys/stat.h>

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "fnbounds/base/error.hpp"

namespace hpcsample::tracer {

struct Verdict {
  enum class Reason : std::uint8_t {
    kNone,
    kSkipped,
    kPrivileged,   ///< Set-uid, set-gid or with file capabilities.
    kUnreadable,   ///< So its memory is closed to us too.
    kLeakChecker,  ///< LeakSanitizer stops the program's threads with ptrace.
    kDebugger,
    kForeign,  ///< Not a 64-bit program.
  };
  Reason reason = Reason::kNone;
  std::string program;
  bool lost_privilege = false;

  [[nodiscard]] bool traceable() const { return reason == Reason::kNone; }
  /// Empty where the user needs no telling.
  [[nodiscard]] std::string message() const;
};

/// Picks out the programs that tracing would harm. Each file is read once. Thread-safe.
class Screening {
 public:
  explicit Screening(std::vector<std::string> skipped);

  /// `file` is the way to the program's file, and `path` is what the user knows it by.
  Verdict judge(const std::string& file, const std::string& path,
                const std::vector<std::string>& environment);
  void tell_once(const Verdict& verdict, const Notify& notify);

 private:
  using FileIdentity = std::tuple<dev_t, ino_t, time_t, long>;

  Verdict::Reason judge_file(const std::string& file);
  [[nodiscard]] bool gains_privilege(const std::string& file, const struct stat& status) const;

  const std::vector<std::string> skipped_;
  bool privilege_at_stake_ = true;
  std::mutex mutex_;
  std::map<FileIdentity, Verdict::Reason> judged_;
  std::set<std::string> told_;
};

}  // namespace hpcsample::tracer
