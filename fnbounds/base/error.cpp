#include "fnbounds/base/error.hpp"

#include <cstring>
#include <system_error>

namespace hpcsample {

Error::Error(const std::string& action, const std::string& cause, const std::string& remedy,
             int code)
    : std::runtime_error("cannot " + action + ": " + cause +
                         (remedy.empty() ? "" : "\n  " + remedy)),
      code_(code) {}

Error Error::from_errno(const std::string& action, int code, const std::string& remedy) {
  return {action, errno_text(code), remedy, code};
}

std::string errno_text(int code) { return std::generic_category().message(code); }

std::string signal_name(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? std::string("SIG") + name : "signal " + std::to_string(signal);
}

}  // namespace hpcsample
