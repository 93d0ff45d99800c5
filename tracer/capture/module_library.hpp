#pragma once

#include <functional>
#include <memory>
#include <string>

#include "fnbounds/base/error.hpp"
#include "fnbounds/module_description.hpp"
#include "tracer/options/options.hpp"

namespace hpcsample::tracer {

/// Where hpcfnbounds is installed, relative to the running program.
std::string default_helper_path();

class FileWorkers;
class ModuleRegistry;

/// Every binary met in one run, each analysed once, on a thread of its own. Thread-safe.
class ModuleLibrary {
 public:
  /// Called once a module, before any CallPath names it.
  using OnModule = std::function<void(const fnbounds::ModuleDescription&)>;

  /// Starts hpcfnbounds and waits for its handshake. Throws Error.
  ModuleLibrary(const CaptureSettings& settings, OnModule on_module, Notify notify);
  /// Ends and reaps the helper at once, even a hung one.
  ~ModuleLibrary();

  [[nodiscard]] FileWorkers& workers() const { return *workers_; }

 private:
  friend class AddressSpace;
  friend class StackWalker;

  std::unique_ptr<ModuleRegistry> registry_;
  std::shared_ptr<FileWorkers> workers_;
};

}  // namespace hpcsample::tracer
