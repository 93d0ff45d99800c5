#include "tracer/counters/counters.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "tracer/counters/thread_counters.hpp"

namespace hpcsample::tracer {
namespace {

/// The buffers count as locked memory, of which a user has about 512 KiB a CPU and RLIMIT_MEMLOCK.
/// The later threads of a large job get smaller ones.
constexpr std::array<BufferSize, 4> kBufferSizes = {{{2 << 20, kLongestStackCopy},
                                                     {256 << 10, kLongestStackCopy},
                                                     {128 << 10, 15 << 10},
                                                     {32 << 10, 7 << 10}}};
constexpr std::uint64_t kWakeKey = 0;
constexpr std::chrono::milliseconds kWalkRetryTime{2};
constexpr std::chrono::milliseconds kLastWalksTime{500};

std::size_t first_buffer_size(std::size_t threads) {
  return threads == 0 ? 0 : threads < 16 + std::thread::hardware_concurrency() ? 1 : 2;
}

std::string refusal_cause(int code) {
  if (code == ENOMEM) return "no locked memory is left for their buffers (raise ulimit -l)";
  if (code == EMFILE) return "too many files are open (raise ulimit -n)";
  return code == EACCES ? "the kernel forbids it for their process" : errno_text(code);
}

}  // namespace

struct Counters::State {
  class Watch;

  void start_reader(ModuleLibrary& library);
  void read_samples();
  bool finish_walks(bool give_up);
  void listen(int fd, std::uint64_t key) const;
  void end_watch(std::uint64_t key);

  std::vector<CounterEvent> events;
  std::size_t first_metric = 0;
  Notify notify;

  std::mutex mutex;
  std::optional<CounterWorkspace> workspace;
  std::map<std::uint64_t, ThreadCounters> threads;
  std::set<std::uint64_t> unfinished;  // Those that may have walks waiting.
  std::uint64_t last_key = kWakeKey;
  bool refusal_told = false;
  std::optional<std::chrono::steady_clock::time_point> give_up_at;
  UniqueFd poller;
  UniqueFd wake;
  std::thread reader;
};

class Counters::State::Watch final : public CounterWatch {
 public:
  Watch(State& state, std::uint64_t key) : state_(state), key_(key) {}
  ~Watch() override { state_.end_watch(key_); }

 private:
  State& state_;
  std::uint64_t key_;
};

void Counters::State::listen(int fd, std::uint64_t key) const {
  // By edge, since a dead thread's event stays ready for good.
  epoll_event interest{.events = EPOLLIN | EPOLLET, .data = {.u64 = key}};
  ::epoll_ctl(poller.get(), EPOLL_CTL_ADD, fd, &interest);
}

void Counters::State::start_reader(ModuleLibrary& library) {
  workspace.emplace(library);
  listen(wake.get(), kWakeKey);
  reader = std::thread([this] { read_samples(); });
}

void Counters::State::read_samples() {
  std::array<epoll_event, 64> ready;
  for (bool waiting = false;;) {
    const int count = ::epoll_wait(poller.get(), ready.data(), ready.size(),
                                   waiting ? kWalkRetryTime.count() : -1);
    const std::lock_guard lock(mutex);
    for (int index = 0; index < count; ++index) {
      const std::uint64_t key = ready[index].data.u64;
      const auto thread = threads.find(key);
      if (thread == threads.end() || thread->second.stopped()) continue;
      thread->second.drain();
      unfinished.insert(key);
    }
    waiting = !finish_walks(give_up_at && std::chrono::steady_clock::now() > *give_up_at);
    if (give_up_at && !waiting) return;
  }
}

bool Counters::State::finish_walks(bool give_up) {
  std::erase_if(unfinished, [&](std::uint64_t key) {
    ThreadCounters& thread = threads.at(key);
    if (!thread.finish_walks(give_up)) return false;
    if (thread.stopped()) threads.erase(key);
    return true;
  });
  return unfinished.empty();
}

void Counters::State::end_watch(std::uint64_t key) {
  const std::lock_guard lock(mutex);
  threads.at(key).stop();
  unfinished.insert(key);
  if (!finish_walks(false)) ::eventfd_write(wake.get(), 1);
}

Counters::Counters(const std::vector<CounterOptions>& options, std::size_t first_metric,
                   Notify notify)
    : state_(std::make_unique<State>()) {
  for (const CounterOptions& counter : options) state_->events.emplace_back(counter);
  state_->first_metric = first_metric;
  state_->notify = std::move(notify);
  state_->poller.reset(::epoll_create1(EPOLL_CLOEXEC));
  state_->wake.reset(::eventfd(0, EFD_CLOEXEC));
  if (!state_->poller || !state_->wake) throw Error::from_errno("set up the counters", errno);
}

Counters::~Counters() {
  {
    const std::lock_guard lock(state_->mutex);
    state_->give_up_at = std::chrono::steady_clock::now() + kLastWalksTime;
  }
  ::eventfd_write(state_->wake.get(), 1);
  if (state_->reader.joinable()) state_->reader.join();
}

std::vector<output::MetricSpec> Counters::metrics() const {
  std::vector<output::MetricSpec> specs;
  specs.reserve(state_->events.size());
  for (const CounterEvent& event : state_->events) specs.push_back(event.metric());
  return specs;
}

std::unique_ptr<CounterWatch> Counters::watch(pid_t task, ModuleLibrary& library,
                                              std::shared_ptr<AddressSpace> space,
                                              output::ThreadRecorder& recorder) {
  State& state = *state_;
  if (state.events.empty()) return nullptr;
  const std::lock_guard lock(state.mutex);
  if (!state.workspace) state.start_reader(library);
  const std::uint64_t key = ++state.last_key;
  std::size_t size = first_buffer_size(state.threads.size());
  ThreadCounters made(task, state.first_metric, std::move(space), recorder.share(),
                      *state.workspace);
  ThreadCounters& thread = state.threads.emplace(key, std::move(made)).first->second;
  int failure = ENOMEM;
  while (failure == ENOMEM && size < kBufferSizes.size()) {
    failure = thread.start(state.events, kBufferSizes[size++]);
  }
  if (failure == 0) {
    state.listen(thread.fd(), key);
    return std::make_unique<State::Watch>(state, key);
  }
  state.threads.erase(key);
  if (failure != ESRCH && !std::exchange(state.refusal_told, true) && state.notify) {
    state.notify("some threads have no counters: " + refusal_cause(failure));
  }
  return nullptr;
}

}  // namespace hpcsample::tracer
