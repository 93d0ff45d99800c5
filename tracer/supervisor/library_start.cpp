#include "tracer/supervisor/library_start.hpp"

#include <future>

namespace hpcsample::tracer {

std::unique_ptr<ModuleLibrary> start_library(const CaptureSettings& settings,
                                             const Inheritance& inheritance,
                                             const ModuleLibrary::OnModule& on_module,
                                             const Notify& notify) {
  // The library's thread has to inherit the blocked signals, so it is started from another.
  auto started = std::async(std::launch::async, [&] {
    return std::make_unique<ModuleLibrary>(settings, on_module, notify);
  });
  inheritance.restore_mask();
  started.wait();
  Inheritance::hold_signals();
  return started.get();
}

}  // namespace hpcsample::tracer
