#include "tracer/capture/module_registry.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <cerrno>

namespace hpcsample::tracer {

KnownModule::Stamp KnownModule::Stamp::of(int fd) {
  struct stat status {};
  if (fstat(fd, &status) != 0) return {};
  return {status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

bool KnownModule::overwritten() const { return handle && Stamp::of(handle.get()) != stamp; }

UniqueFd KnownModule::open() const {
  if (handle) return reopen_for_reading(handle.get());
  for (const std::string& path : {route, description.path}) {
    UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (file && Stamp::of(file.get()) == stamp) return file;
  }
  return {};
}

ModuleRegistry::ModuleRegistry(const CaptureSettings& settings, ModuleLibrary::OnModule on_module,
                               Notify notify)
    : settings_(settings),
      on_module_(std::move(on_module)),
      notify_(std::move(notify)),
      process_descriptors_(eighth_of_descriptors()),
      module_descriptors_(2 * eighth_of_descriptors()),
      cancel_(eventfd(0, EFD_CLOEXEC)) {
  if (!cancel_) throw Error::from_errno("prepare for hpcfnbounds", errno);
  std::promise<void> started;
  std::future<void> handshake = started.get_future();
  loader_ = std::thread(&ModuleRegistry::run_loader, this, std::move(started));
  try {
    handshake.get();
  } catch (...) {
    loader_.join();
    throw;
  }
}

ModuleRegistry::~ModuleRegistry() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  eventfd_write(cancel_.get(), 1);
  wake_.notify_one();
  loader_.join();
}

KnownModule& ModuleRegistry::add(fnbounds::ModuleKind kind, std::string path) {
  KnownModule& module = modules_.emplace_back();
  module.description.kind = kind;
  module.description.path = std::move(path);
  return module;
}

KnownModule& ModuleRegistry::file(const Mapping& mapping,
                                  const std::function<MappedFile()>& locate) {
  const std::pair key(mapping.extent.device, mapping.extent.inode);
  std::unique_lock lock(mutex_);
  KnownModule* const known = by_inode_[key];
  lock.unlock();
  // Only an inode that we hold open cannot have passed to another file.
  const bool pinned = known != nullptr && known->handle && !known->is_copy;
  if (pinned ? !known->overwritten()
             : known != nullptr && known->description.path == mapping.path) {
    return *known;
  }

  MappedFile found = locate();
  lock.lock();
  KnownModule*& current = by_inode_[key];
  if (current != known && current != nullptr) return *current;  // Another thread was quicker.
  current = &add(fnbounds::ModuleKind::kFile, mapping.path);
  current->stamp = KnownModule::Stamp::of(found.handle.get());
  current->route = std::move(found.route);
  current->is_copy = found.is_copy;
  current->applied_bias = found.applied_bias;
  // One descriptor to hold it, and later one to read it.
  if (found.handle && module_descriptors_.take(2)) {
    current->handle = std::move(found.handle);
  }
  return *current;
}

KnownModule& ModuleRegistry::vdso(const std::function<std::string()>& read_image) {
  const std::lock_guard lock(mutex_);
  if (vdso_ != nullptr) return *vdso_;
  KnownModule& module = add(fnbounds::ModuleKind::kVdso, "[vdso]");
  module.description.image = read_image();
  if (!module.description.image.empty()) vdso_ = &module;
  return module;
}

KnownModule& ModuleRegistry::generated(std::string perf_map) {
  const std::lock_guard lock(mutex_);
  return add(fnbounds::ModuleKind::kJit, std::move(perf_map));
}

void ModuleRegistry::retire(const KnownModule& module, const Extent& extent) {
  const std::lock_guard lock(mutex_);
  KnownModule*& current = by_inode_[{extent.device, extent.inode}];
  if (current == &module) current = nullptr;
}

void ModuleRegistry::enqueue(KnownModule& module) {
  auto expected = KnownModule::Stage::kLocated;
  if (!module.stage.compare_exchange_strong(expected, KnownModule::Stage::kQueued)) return;
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(&module);
  }
  wake_.notify_one();
}

unwind::CodeRegion ModuleRegistry::region(const MappedCode& code) {
  using Kind = unwind::CodeRegion::Kind;
  using Stage = KnownModule::Stage;
  const Extent& extent = code.extent;
  unwind::CodeRegion region{.start = extent.start, .size = extent.size(), .kind = Kind::kGenerated};
  KnownModule& module = *code.module;
  const Stage stage = module.stage.load(std::memory_order_acquire);
  if (stage <= Stage::kQueued) {
    enqueue(module);
    region.kind = Kind::kAwaited;
    return region;
  }
  region.id = module.description.id;
  if (stage == Stage::kGenerated || stage == Stage::kNotElf) return region;

  const auto bias =
      fnbounds::load_bias(module.segments, RuntimeAddr{extent.start}, extent.size(), extent.offset);
  if (!bias) return {.start = region.start, .size = region.size, .kind = Kind::kUnavailable};
  region.bias = *bias;
  region.module = module.rules.get();
  region.kind = stage == Stage::kReady ? Kind::kModule : Kind::kUnavailable;
  return region;
}

}  // namespace hpcsample::tracer
