#include "fnbounds/base/error.hpp"

#include <array>
#include <csignal>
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
  // By number. Only glibc 2.32 and later have sigabbrev_np.
  constexpr std::array kNames = {
      "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
      "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
      "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
  static_assert(kNames.size() == SIGSYS);
  return signal >= 1 && signal <= SIGSYS ? std::string("SIG") + kNames.at(signal - 1)
                                         : "signal " + std::to_string(signal);
}

}  // namespace hpcsample
