#pragma once

#include <functional>
#include <memory>
#include <string>

#include "fnbounds/base/error.hpp"
#include "fnbounds/module_description.hpp"
#include "tracer/options/options.hpp"

namespace hpcsample::fnbounds {
struct Analysis;
}  // namespace hpcsample::fnbounds

namespace hpcsample::tracer {

/// Where hpcfnbounds is installed, relative to the running program.
std::string default_helper_path();

class FileWorkers;
class ModuleRegistry;

/// Every binary met in one run, each analysed once, by workers. Thread-safe.
class ModuleLibrary {
 public:
  /// Called once a module, before any CallPath names it, and by one worker at a time. The file
  /// stays open for as long as the callee keeps it.
  using OnModule = std::function<void(const fnbounds::ModuleDescription&)>;

  /// Starts hpcfnbounds and waits for its handshake. Throws Error.
  ModuleLibrary(const CaptureSettings& settings, OnModule on_module, Notify notify);
  /// Ends and reaps the helper at once, even a hung one, and waits for no file system.
  ~ModuleLibrary();
  ModuleLibrary(const ModuleLibrary&) = delete;
  ModuleLibrary& operator=(const ModuleLibrary&) = delete;

  [[nodiscard]] FileWorkers& workers() const;

  /// The module for the functions of one kind, such as "python", that are known by name alone. It
  /// is made at the first call, and lives as long as the library.
  fnbounds::NamedCode& named_code(const std::string& kind);
  /// Of a module that a CallPath has named. Null unless it is a binary that could be analysed.
  [[nodiscard]] const fnbounds::ModuleDescription* description(ModuleId module) const;
  [[nodiscard]] const fnbounds::Analysis* analysis(ModuleId module) const;
  /// Whether a Python interpreter is among the modules analysed so far.
  [[nodiscard]] bool has_python() const;
  /// To the user, unless that was said before.
  void tell(const std::string& message);

 private:
  friend class AddressSpace;
  friend class StackWalker;

  std::shared_ptr<ModuleRegistry> registry_;
};

}  // namespace hpcsample::tracer
