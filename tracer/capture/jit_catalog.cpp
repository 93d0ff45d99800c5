#include "tracer/capture/jit_catalog.hpp"

#include <algorithm>
#include <deque>
#include <new>
#include <utility>

namespace hpcsample::tracer {
namespace {

constexpr Nanos kJitPollInterval = std::chrono::milliseconds(20);
constexpr Nanos kJitPollingLasts = std::chrono::seconds(1);
constexpr Nanos kLongestSearchPause = std::chrono::seconds(5);
/// A worker rests this many times as long as it has read.
constexpr int kJitRestFactor = 10;
constexpr std::size_t kMostHistoryBytes = 128 << 20;
constexpr std::size_t kMostUnnamed = 200'000;

JitCatalog::Place place_in(const jit::CodePiece& piece, std::uint64_t address) {
  return {{piece.name, piece.file}, piece.line_at(address)};
}

}  // namespace

JitCatalog::JitCatalog(MappingOwner owner, FileWorkers& workers,
                       std::shared_ptr<GdbDescriptors> descriptors)
    : workers_(workers.weak_from_this()),
      // Not the queue that lists the process's mappings, which walks wait for.
      queue_(FileWorkers::Purpose::kList, ~static_cast<std::uint64_t>(owner.process)),
      descriptors_(std::move(descriptors)),
      owner_(std::move(owner)) {}

void JitCatalog::note_use() {
  used_at_ = Clock::now();
  if (polling_.exchange(true)) return;
  if (const auto workers = workers_.lock()) {
    workers->post(queue_, [self = shared_from_this()] { self->poll(); });
  }
}

void JitCatalog::poll() {
  const std::lock_guard lock(reading_);
  const Clock::time_point began = Clock::now();
  read_sources(true);
  const Clock::time_point now = Clock::now();
  const auto workers = workers_.lock();
  if (!workers || !owner_ || began - used_at_.load() > kJitPollingLasts) {
    polling_ = false;
    return;
  }
  const Nanos rest =
      std::clamp<Nanos>(kJitRestFactor * (now - began), kJitPollInterval, kJitPollingLasts / 4);
  workers->post_at(now + rest, queue_, [self = shared_from_this()] { self->poll(); });
}

void JitCatalog::read_sources(bool may_put_off_search) try {
  if (!owner_) return;
  if (!sources_) {
    sources_.emplace(*owner_, descriptors_,
                     JitSources::Sinks{[this](auto pieces) { add(std::move(pieces), false); },
                                       [this](auto pieces) { add(std::move(pieces), true); }});
  }
  sources_->read();
  if ((may_put_off_search && Clock::now() < next_search_) || !wants_search_.exchange(false)) return;
  sources_->search();
  sources_->read();
  search_pause_ = std::clamp(2 * search_pause_, kJitPollInterval, kLongestSearchPause);
  next_search_ = Clock::now() + search_pause_;
} catch (const std::bad_alloc&) {
  return;  // The code that was being read stays without names.
}

void JitCatalog::add(std::vector<jit::CodePiece> pieces, bool if_unclaimed) {
  jit::CodeHistory forgotten;
  for (jit::CodePiece& piece : pieces) {
    const std::lock_guard lock(mutex_);
    if (history_.bytes() > kMostHistoryBytes) {
      name_unnamed();
      std::swap(forgotten, history_);
      forgotten_at_ = Clock::now();
    }
    if (!if_unclaimed || !history_.overlaps(piece)) history_.add(std::move(piece));
  }
}

JitCatalog::Bounds JitCatalog::bounds_at(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  const jit::CodePiece* piece = history_.find(address, Clock::time_point::max());
  return piece != nullptr ? Bounds{piece->start, piece->end(), piece->since, piece->call_frames}
                          : Bounds{};
}

std::optional<JitCatalog::Place> JitCatalog::place_of(std::uint64_t address,
                                                      Clock::time_point time) {
  const std::lock_guard lock(mutex_);
  if (const jit::CodePiece* piece = history_.find(address, time)) return place_in(*piece, address);
  if (unnamed_.size() < kMostUnnamed && unnamed_.try_emplace(address, Unnamed{time, {}}).second) {
    wants_search_ = true;
  }
  return std::nullopt;
}

void JitCatalog::name_unnamed() {
  for (auto& [address, site] : unnamed_) {
    if (site.place || site.sampled_at < forgotten_at_) continue;
    const jit::CodePiece* piece = history_.find(address, site.sampled_at);
    if (piece != nullptr) site.place = place_in(*piece, address);
  }
}

void JitCatalog::close() {
  const auto workers = workers_.lock();
  if (!workers) return;
  workers->post(queue_, [self = shared_from_this()] {
    const std::lock_guard reading(self->reading_);
    self->read_sources(false);
    self->sources_.reset();
    self->owner_.reset();
    const std::lock_guard lock(self->mutex_);
    self->name_unnamed();
    self->history_ = {};
    std::erase_if(self->unnamed_, [](const auto& site) { return !site.second.place; });
  });
}

JitCatalog::Tables JitCatalog::read() {
  {
    const std::lock_guard reading(reading_);
    read_sources(false);
  }
  std::vector<fnbounds::Function> functions;
  std::vector<fnbounds::Function> places;
  std::deque<std::string> texts;
  const std::lock_guard lock(mutex_);
  name_unnamed();
  for (const auto& [address, site] : unnamed_) {
    if (!site.place) continue;
    const auto& [function, line] = *site.place;
    functions.push_back({LinkAddr{address}, LinkAddr{address + 1}, function.name});
    if (function.file.empty()) continue;
    places.push_back(functions.back());
    places.back().name = texts.emplace_back(std::to_string(line) + ":" + function.file);
  }
  return {fnbounds::FunctionTable(functions), fnbounds::FunctionTable(places)};
}

}  // namespace hpcsample::tracer
