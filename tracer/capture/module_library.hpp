#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "fnbounds/base/error.hpp"
#include "fnbounds/module_description.hpp"

namespace hpcsample::tracer {

enum class UnwinderChoice : std::uint8_t { kFast, kLibunwind, kLeafOnly };

struct CaptureSettings {
  std::string helper_path;  ///< Empty: the one installed beside this program.
  std::chrono::nanoseconds helper_timeout = std::chrono::seconds(60);
  UnwinderChoice unwinder = UnwinderChoice::kFast;
  std::size_t max_depth = 200'000;
  bool query_mappings = true;  ///< False does without PROCMAP_QUERY, as before Linux 6.11.
};

/// Where hpcfnbounds is installed, relative to the running program.
std::string default_helper_path();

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

 private:
  friend class AddressSpace;
  friend class StackWalker;

  std::unique_ptr<ModuleRegistry> registry_;
};

}  // namespace hpcsample::tracer
