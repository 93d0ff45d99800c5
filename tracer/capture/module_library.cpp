#include "tracer/capture/module_library.hpp"

#include <unistd.h>

#include "fnbounds/base/helper_path.hpp"
#include "tracer/capture/module_registry.hpp"

namespace hpcsample::tracer {

std::string default_helper_path() {
  const std::string helper = helper_path("hpcfnbounds");
  // Cray PALS and `srun --bcast` copy hpcsample alone to the nodes. It is then its own helper.
  return access(helper.c_str(), X_OK) == 0 ? helper : "/proc/self/exe";
}

ModuleLibrary::ModuleLibrary(const CaptureSettings& settings, OnModule on_module, Notify notify)
    : registry_(
          std::make_shared<ModuleRegistry>(settings, std::move(on_module), std::move(notify))) {
  registry_->start();
}

ModuleLibrary::~ModuleLibrary() { registry_->stop(); }

FileWorkers& ModuleLibrary::workers() const { return registry_->workers(); }

fnbounds::NamedCode& ModuleLibrary::named_code(const std::string& kind) {
  return registry_->named_code(kind);
}

const fnbounds::Analysis* ModuleLibrary::analysis(ModuleId module) const {
  const KnownModule* known = registry_->analysed(module);
  return known != nullptr ? &known->rules->analysis() : nullptr;
}

const fnbounds::ModuleDescription* ModuleLibrary::description(ModuleId module) const {
  const KnownModule* known = registry_->analysed(module);
  return known != nullptr ? &known->description : nullptr;
}

bool ModuleLibrary::has_python() const { return registry_->has_python(); }

void ModuleLibrary::tell(const std::string& message) { registry_->tell(message); }

}  // namespace hpcsample::tracer
