#include "output/pack/peers.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

namespace hpcsample::output {
namespace {

std::size_t usable_cpus() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace

Peers::Peers(std::size_t threads) : threads_(threads != 0 ? threads : usable_cpus()) {}

std::vector<std::string> Peers::exchange(std::string bytes) {
  std::vector<std::string> all;
  all.push_back(std::move(bytes));
  return all;
}

std::string Peers::pass(std::size_t, std::size_t, std::string bytes) { return bytes; }

void Peers::together(const std::function<void()>& step) {
  if (size() == 1) return step();
  std::string failure;
  try {
    step();
  } catch (const std::exception& error) {
    failure = error.what();
  }
  for (const std::string& message : exchange(std::move(failure))) {
    if (!message.empty()) throw SharedFailure(message);
  }
}

std::string Peers::from_first(const std::function<std::string()>& make) {
  std::string bytes;
  together([&] {
    if (rank() == 0) bytes = make();
  });
  return std::move(exchange(std::move(bytes)).front());
}

void Peers::for_each(std::size_t count, const std::function<void(std::size_t)>& work) const {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto serve = [&] {
    try {
      for (std::size_t index = next++; index < count && !failed; index = next++) work(index);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    try {
      while (others.size() + 1 < std::min(threads_, count)) others.emplace_back(serve);
    } catch (const std::system_error&) {
      // Login nodes limit threads. Fewer will do, and so will none.
    }
    serve();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace hpcsample::output
