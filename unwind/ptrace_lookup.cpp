#include "unwind/ptrace_lookup.hpp"

#include <libunwind-ptrace.h>
#include <sys/uio.h>

#include <condition_variable>
#include <mutex>
#include <system_error>

namespace hpcsample::unwind {
namespace {

/// The accessors' one argument is libunwind-ptrace's own, and does not give the task away.
thread_local pid_t searched_task = 0;

/// In place of _UPT_access_mem, which only a thread's tracer can use.
int read_without_ptrace(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* word, int write,
                        void* /*argument*/) {
  const iovec ours{word, sizeof *word};
  const iovec theirs{reinterpret_cast<void*>(address), sizeof *word};
  const bool read =
      write == 0 && process_vm_readv(searched_task, &ours, 1, &theirs, 1, 0) == sizeof *word;
  return read ? 0 : -UNW_EINVAL;
}

bool search_files(pid_t task, unw_word_t address, unw_proc_info_t& info) {
  unw_accessors_t accessors = _UPT_accessors;
  accessors.access_mem = read_without_ptrace;
  searched_task = task;
  // Both are new each time, so that no file stays mapped.
  const std::unique_ptr<unw_addr_space, decltype(&unw_destroy_addr_space)> space(
      unw_create_addr_space(&accessors, 0), &unw_destroy_addr_space);
  const std::unique_ptr<void, decltype(&_UPT_destroy)> context(_UPT_create(task), &_UPT_destroy);
  return space && context &&
         _UPT_find_proc_info(space.get(), address, &info, 1, context.get()) == 0 &&
         (info.flags & UNW_PI_FLAG_DEBUG_FRAME) == 0;  // Those rules would lie in `space`.
}

}  // namespace

struct PtraceLookup::Exchange {
  void serve() {
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [&] { return searching || closed; });
      if (closed) return;
      lock.unlock();
      info = {};
      found = search_files(task, address, info);
      lock.lock();
      searching = false;
      changed.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  bool closed = false;
  /// While this is set, the fields below are the searcher's.
  bool searching = false;
  pid_t task = 0;
  unw_word_t address = 0;
  bool found = false;
  unw_proc_info_t info{};
};

PtraceLookup::PtraceLookup() : exchange_(std::make_shared<Exchange>()) {
  try {
    searcher_ = std::thread([exchange = exchange_] { exchange->serve(); });
  } catch (const std::system_error&) {
    exchange_->searching = true;  // So every search is late, and our tables serve.
  }
}

PtraceLookup::~PtraceLookup() {
  if (!searcher_.joinable()) return;
  std::unique_lock lock(exchange_->mutex);
  const bool idle = exchange_->changed.wait_for(lock, std::chrono::milliseconds(100),
                                                [&] { return !exchange_->searching; });
  exchange_->closed = true;
  exchange_->changed.notify_all();
  lock.unlock();
  if (idle) {
    searcher_.join();
  } else {
    searcher_.detach();
  }
}

PtraceLookup::Outcome PtraceLookup::find(pid_t task, unw_word_t address,
                                         std::chrono::steady_clock::time_point deadline,
                                         unw_proc_info_t& info) {
  Exchange& exchange = *exchange_;
  std::unique_lock lock(exchange.mutex);
  if (exchange.searching || std::chrono::steady_clock::now() >= deadline) return Outcome::kLate;
  exchange.task = task;
  exchange.address = address;
  exchange.searching = true;
  exchange.changed.notify_all();
  if (!exchange.changed.wait_until(lock, deadline, [&] { return !exchange.searching; })) {
    return Outcome::kLate;
  }
  if (!exchange.found) return Outcome::kAbsent;
  info = exchange.info;
  return Outcome::kFound;
}

}  // namespace hpcsample::unwind
