#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace hpcsample {

/// A failure in the user's terms: what failed, why, and what to do about it.
class Error : public std::runtime_error {
 public:
  /// `action` completes "cannot ...". `code` is the errno behind the failure, or 0.
  Error(const std::string& action, const std::string& cause, const std::string& remedy = {},
        int code = 0);

  static Error from_errno(const std::string& action, int code, const std::string& remedy = {});

  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

std::string errno_text(int code);

/// "SIGSEGV", or "signal 40" for one without a name.
std::string signal_name(int signal);

/// Tells the user something while the run goes on. May be called from any thread.
using Notify = std::function<void(const std::string& message)>;

}  // namespace hpcsample
