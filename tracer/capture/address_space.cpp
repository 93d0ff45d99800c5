#include "tracer/capture/address_space.hpp"

#include "tracer/capture/code_mappings.hpp"

namespace hpcsample::tracer {

AddressSpace::AddressSpace(ModuleLibrary& library, pid_t process, pid_t task)
    : image_(std::make_shared<CodeMappings>(library.registry_, process, task)) {}

AddressSpace::~AddressSpace() { image_->forget_all(); }

std::size_t AddressSpace::read(pid_t task, RuntimeAddr address, std::span<std::byte> into) {
  return image_->memory().read_resident(task, raw(address),
                                        {reinterpret_cast<char*>(into.data()), into.size()});
}

Clock::time_point AddressSpace::code_changed_at() const { return image_->code_changed_at(); }

const ProcessMemory& AddressSpace::memory() const { return image_->memory(); }

std::vector<LoadedModule> AddressSpace::modules() const {
  std::vector<LoadedModule> loaded;
  for (const SharedMapping& mapped : image_->known()) {
    const KnownModule* module = mapped->module;
    if (module == nullptr || module->stage != KnownModule::Stage::kReady) continue;
    const Extent& extent = mapped->mapping.extent;
    const auto bias = fnbounds::load_bias(module->segments, RuntimeAddr{extent.start},
                                          extent.size(), extent.offset);
    if (bias) loaded.push_back({module->description.id, *bias});
  }
  return loaded;
}

}  // namespace hpcsample::tracer
