#include "tracer/capture/module_library.hpp"

#include <filesystem>

#include "tracer/capture/module_registry.hpp"

namespace hpcsample::tracer {

std::string default_helper_path() {
  const std::filesystem::path program = read_link("/proc/self/exe").value_or("");
  return (program.parent_path() / HPCSAMPLE_HELPER_FROM_PROGRAM / "hpcfnbounds").lexically_normal();
}

ModuleLibrary::ModuleLibrary(const CaptureSettings& settings, OnModule on_module, Notify notify)
    : registry_(
          std::make_shared<ModuleRegistry>(settings, std::move(on_module), std::move(notify))) {
  registry_->start();
}

ModuleLibrary::~ModuleLibrary() { registry_->stop(); }

FileWorkers& ModuleLibrary::workers() const { return registry_->workers(); }

}  // namespace hpcsample::tracer
