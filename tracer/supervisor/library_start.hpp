#pragma once

#include <memory>

#include "tracer/capture/module_library.hpp"
#include "tracer/supervisor/inheritance.hpp"

namespace hpcsample::tracer {

/// Starts the helper and waits for its handshake, during which Ctrl-C still ends hpcsample.
std::unique_ptr<ModuleLibrary> start_library(const CaptureSettings& settings,
                                             const Inheritance& inheritance,
                                             const ModuleLibrary::OnModule& on_module,
                                             const Notify& notify);

}  // namespace hpcsample::tracer
