// What a tracing thread asks of the ModuleRegistry.

#include "tracer/capture/module_registry.hpp"

#include <future>

#include "tracer/capture/jit_sources.hpp"

namespace hpcsample::tracer {

ModuleRegistry::ModuleRegistry(const CaptureSettings& settings, ModuleLibrary::OnModule on_module,
                               Notify notify)
    : settings_(settings),
      process_descriptors_(eighth_of_descriptors()),
      module_descriptors_(std::make_shared<Budget>(2 * eighth_of_descriptors())),
      helpers_(settings.helper_path.empty() ? default_helper_path() : settings.helper_path,
               settings.helper_timeout, notify),
      workers_(FileWorkers::start()),
      gdb_descriptors_(std::make_shared<GdbDescriptors>()),
      on_module_(std::move(on_module)),
      notify_(std::move(notify)) {}

void ModuleRegistry::start() {
  const auto handshake = std::make_shared<std::packaged_task<void()>>([this] { helpers_.start(); });
  std::future<void> done = handshake->get_future();
  workers_->post({FileWorkers::Purpose::kAnalyse, 0}, [handshake] { (*handshake)(); });
  try {
    done.get();
  } catch (...) {
    stop();
    throw;
  }
}

void ModuleRegistry::stop() {
  {
    const std::lock_guard lock(callback_mutex_);
    on_module_ = nullptr;
    notify_ = nullptr;
  }
  helpers_.stop();
  workers_->stop();
}

KnownModule& ModuleRegistry::add(fnbounds::ModuleKind kind, std::string path) {
  KnownModule& module = modules_.emplace_back();
  module.description.kind = kind;
  module.description.path = std::move(path);
  return module;
}

ModuleRegistry::KnownFile ModuleRegistry::known_file(const Mapping& mapping) {
  const std::lock_guard lock(mutex_);
  const auto found = by_inode_.find({mapping.extent.device, mapping.extent.inode});
  return found != by_inode_.end() ? found->second : KnownFile{};
}

void ModuleRegistry::identify(const SharedMapping& mapped, MappingOwner owner) {
  const KnownFile known = known_file(mapped->mapping);
  if (auto held = known.held.lock();
      held && !mapped->neighbour && held->check_at_once() == HeldFile::Check::kUnchanged) {
    mapped->file = std::move(held);
    mapped->module = known.module;
    return;
  }
  workers_->post({FileWorkers::Purpose::kRead, mapped->of_file().extent.device},
                 [self = shared_from_this(), mapped, owner = std::move(owner)] {
                   self->locate(*mapped, owner.through_live_task());
                 });
}

KnownModule& ModuleRegistry::vdso(const std::function<std::string()>& read_image) {
  const std::lock_guard lock(mutex_);
  if (vdso_ != nullptr) return *vdso_;
  KnownModule& module = add(fnbounds::ModuleKind::kVdso, "[vdso]");
  module.description.image = read_image();
  if (!module.description.image.empty()) vdso_ = &module;
  return module;
}

KnownModule& ModuleRegistry::generated(pid_t process,
                                       std::shared_ptr<fnbounds::GeneratedNames> names) {
  const std::lock_guard lock(mutex_);
  KnownModule& module =
      add(fnbounds::ModuleKind::kJit, "/tmp/perf-" + std::to_string(process) + ".map");
  module.description.generated = std::move(names);
  return module;
}

fnbounds::NamedCode& ModuleRegistry::named_code(const std::string& kind) {
  const std::lock_guard lock(callback_mutex_);
  std::shared_ptr<fnbounds::NamedCode>& known = named_code_[kind];
  if (known) return *known;
  const ModuleId id{++last_id_};
  auto code = std::make_shared<fnbounds::NamedCode>(id, kind);
  if (on_module_) on_module_({.id = id, .kind = fnbounds::ModuleKind::kNamed, .named = code});
  return *(known = std::move(code));
}

const KnownModule* ModuleRegistry::analysed(ModuleId module) {
  const std::lock_guard lock(mutex_);
  const auto found = analysed_.find(module);
  return found != analysed_.end() ? found->second : nullptr;
}

void ModuleRegistry::start_analysis(const SharedMapping& mapped) {
  auto expected = KnownModule::Stage::kLocated;
  if (!mapped->module.load()->stage.compare_exchange_strong(expected,
                                                            KnownModule::Stage::kQueued)) {
    return;
  }
  workers_->post(
      {FileWorkers::Purpose::kAnalyse, mapped->file ? mapped->of_file().extent.device : 0},
      [self = shared_from_this(), mapped] { self->load(*mapped); });
}

/// It stands in the same queue as the search for the file, and so comes after that.
void ModuleRegistry::post_reading(const SharedMapping& mapped) {
  ++mapped->readings_due;
  workers_->post({FileWorkers::Purpose::kRead, mapped->of_file().extent.device},
                 [self = shared_from_this(), mapped] {
                   self->start_analysis(mapped);
                   self->read_wanted_pages(*mapped);
                   --mapped->readings_due;
                 });
}

void ModuleRegistry::fetch(const SharedMapping& mapped, std::span<const std::uint64_t> pages) {
  const KnownModule* module = mapped->module;
  if (module != nullptr && !mapped->file) return;
  std::unique_lock lock(mapped->mutex);
  const bool posted = !mapped->wanted_pages.empty();
  for (const std::uint64_t page : pages) {
    if (module == nullptr || !module->pages.has(page)) mapped->wanted_pages.insert(page);
  }
  if (posted || mapped->wanted_pages.empty()) return;
  lock.unlock();
  post_reading(mapped);
}

unwind::CodeRegion ModuleRegistry::region(const SharedMapping& mapped) {
  using Kind = unwind::CodeRegion::Kind;
  using Stage = KnownModule::Stage;
  const Extent& extent = mapped->mapping.extent;
  unwind::CodeRegion region{.start = extent.start, .size = extent.size(), .kind = Kind::kAwaited};
  const KnownModule* module = mapped->module;
  const bool first_time = !mapped->wanted && !mapped->wanted.exchange(true);
  if (module == nullptr) {
    if (first_time) post_reading(mapped);
    return region;
  }
  const Stage stage = module->stage.load(std::memory_order_acquire);
  if (stage <= Stage::kQueued) {
    start_analysis(mapped);
    return region;
  }
  region.id = module->description.id;
  region.kind = Kind::kGenerated;
  if (stage == Stage::kGenerated || stage == Stage::kNotElf) return region;

  const auto bias = mapped->moved ? mapped->moved->bias
                                  : fnbounds::load_bias(module->segments, RuntimeAddr{extent.start},
                                                        extent.size(), extent.offset);
  if (!bias) return {.start = region.start, .size = region.size, .kind = Kind::kUnavailable};
  region.bias = *bias;
  region.module = module->rules.get();
  region.kind = stage == Stage::kReady ? Kind::kModule : Kind::kUnavailable;
  return region;
}

}  // namespace hpcsample::tracer
