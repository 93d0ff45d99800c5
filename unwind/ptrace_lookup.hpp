#pragma once

#include <libunwind.h>
#include <sys/types.h>

#include <chrono>
#include <memory>
#include <thread>

namespace hpcsample::unwind {

/// libunwind-ptrace's own search for a procedure's CFI.
///
/// That search opens and maps the program's file, which can take for ever. So it runs on a thread
/// of its own, and the caller waits only until a deadline. Not thread-safe.
class PtraceLookup {
 public:
  enum class Outcome : std::uint8_t { kFound, kAbsent, kLate };

  PtraceLookup();
  PtraceLookup(const PtraceLookup&) = delete;
  PtraceLookup& operator=(const PtraceLookup&) = delete;
  /// Does not wait for a search that hangs.
  ~PtraceLookup();

  /// kLate at once while an earlier search still runs.
  Outcome find(pid_t task, unw_word_t address, std::chrono::steady_clock::time_point deadline,
               unw_proc_info_t& info);

 private:
  struct Exchange;

  std::shared_ptr<Exchange> exchange_;
  std::thread searcher_;
};

}  // namespace hpcsample::unwind
