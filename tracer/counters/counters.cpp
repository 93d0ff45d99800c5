#include "tracer/counters/counters.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "tracer/counters/thread_counters.hpp"
#include "tracer/events/event_loop.hpp"

namespace hpcsample::tracer {
namespace {

/// The buffers count as locked memory, of which a user has about 512 KiB a CPU and RLIMIT_MEMLOCK.
/// The later threads of a large job get smaller ones.
constexpr std::array<BufferSize, 4> kBufferSizes = {{{2 << 20, kLongestStackCopy},
                                                     {256 << 10, kLongestStackCopy},
                                                     {128 << 10, 15 << 10},
                                                     {32 << 10, 7 << 10}}};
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

/// A dead thread's event stays ready for good.
bool has_hung_up(int fd) {
  pollfd event{fd, 0, 0};
  return ::poll(&event, 1, 0) > 0;
}

}  // namespace

struct Counters::State {
  class Watch;

  void start_reader(ModuleLibrary& library);
  void await_samples(std::uint64_t key);
  void read_samples(std::uint64_t key);
  void attend_to_walks();
  void wake_reader();
  bool finish_walks(bool give_up);
  void end_watch(std::uint64_t key);

  std::vector<CounterEvent> events;
  std::size_t first_metric = 0;
  Notify notify;

  EventLoop loop;
  Timer walk_retry{loop};
  std::mutex mutex;
  std::optional<CounterWorkspace> workspace;
  std::map<std::uint64_t, ThreadCounters> threads;
  std::map<std::uint64_t, DescriptorWatch> buffers;  // Of the threads that are still counted.
  std::set<std::uint64_t> unfinished;                // Those that may have walks waiting.
  std::uint64_t last_key = 0;
  bool refusal_told = false;
  std::optional<std::chrono::steady_clock::time_point> give_up_at;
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

void Counters::State::start_reader(ModuleLibrary& library) {
  workspace.emplace(library);
  reader = std::thread([this] { loop.run(); });
}

void Counters::State::await_samples(std::uint64_t key) {
  buffers.at(key).when_readable([this, key] {
    const std::lock_guard lock(mutex);
    if (buffers.contains(key)) read_samples(key);
  });
}

void Counters::State::read_samples(std::uint64_t key) {
  ThreadCounters& thread = threads.at(key);
  // Before the buffer is read: polling a perf event clears its readiness.
  if (!has_hung_up(thread.fd())) await_samples(key);
  thread.drain();
  unfinished.insert(key);
  attend_to_walks();
}

/// On the reader's thread, with the mutex held.
void Counters::State::attend_to_walks() {
  const auto now = std::chrono::steady_clock::now();
  if (finish_walks(give_up_at && now > *give_up_at)) {
    if (give_up_at) loop.stop();
    return;
  }
  walk_retry.at(now + kWalkRetryTime, [this] { wake_reader(); });
}

void Counters::State::wake_reader() {
  loop.post([this] {
    const std::lock_guard lock(mutex);
    attend_to_walks();
  });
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
  buffers.erase(key);
  threads.at(key).stop();
  unfinished.insert(key);
  if (!finish_walks(false)) wake_reader();
}

Counters::Counters(const std::vector<CounterOptions>& options, std::size_t first_metric,
                   Notify notify)
    : state_(std::make_unique<State>()) {
  for (const CounterOptions& counter : options) state_->events.emplace_back(counter);
  state_->first_metric = first_metric;
  state_->notify = std::move(notify);
}

Counters::~Counters() {
  {
    const std::lock_guard lock(state_->mutex);
    state_->give_up_at = std::chrono::steady_clock::now() + kLastWalksTime;
  }
  state_->wake_reader();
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
    state.buffers.try_emplace(key, state.loop, thread.fd());
    state.await_samples(key);
    return std::make_unique<State::Watch>(state, key);
  }
  state.threads.erase(key);
  if (failure != ESRCH && !std::exchange(state.refusal_told, true) && state.notify) {
    state.notify("some threads have no counters: " + refusal_cause(failure));
  }
  return nullptr;
}

}  // namespace hpcsample::tracer
