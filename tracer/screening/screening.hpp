#pragma once

#include <sys/stat.h>

#include <map>
#include <memory>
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
    kForeign,   ///< Not a 64-bit program.
    kMayTrace,  ///< It can call ptrace. Most such programs never do, so it only earns a warning.
  };
  Reason reason = Reason::kNone;
  std::string program;
  bool lost_privilege = false;

  [[nodiscard]] bool traceable() const {
    return reason == Reason::kNone || reason == Reason::kMayTrace;
  }
  /// Empty where the user needs no telling.
  [[nodiscard]] std::string message() const;
  /// For the account of losses: "sudo (it is privileged)". Empty if it is traced, or was skipped.
  [[nodiscard]] std::string as_loss() const;
};

/// Picks out the programs that tracing would harm. Each file is read once. Thread-safe.
/// Copies share what they know, so that a worker that hangs can keep one of its own.
class Screening {
 public:
  explicit Screening(std::vector<std::string> skipped);

  /// `file` is the way to the program's file, and `path` is what the user knows it by.
  /// It waits for the file's file system, so it is not for a tracing thread.
  [[nodiscard]] Verdict judge(const std::string& file, const std::string& path,
                              const std::vector<std::string>& environment) const;
  /// True if the program that `pid` has just exec'd is known to be traceable. It waits for nothing.
  [[nodiscard]] bool has_cleared(pid_t pid, const std::string& path,
                                 const std::vector<std::string>& environment) const;
  void tell_once(const Verdict& verdict, const Notify& notify) const;

 private:
  using FileIdentity = std::tuple<dev_t, ino_t, time_t, long>;

  struct Known {
    std::mutex mutex;
    std::map<FileIdentity, Verdict::Reason> judged;
    std::set<dev_t> local_devices;
    std::set<std::string> told;
  };

  [[nodiscard]] Verdict::Reason judge_name(std::string_view name) const;
  [[nodiscard]] Verdict::Reason judge_file(const std::string& file) const;
  [[nodiscard]] bool gains_privilege(const std::string& file, const struct stat& status) const;

  std::vector<std::string> skipped_;
  bool privilege_at_stake_ = true;
  std::shared_ptr<Known> known_ = std::make_shared<Known>();
};

}  // namespace hpcsample::tracer
