#pragma once

#include <optional>
#include <string>

#include "fnbounds/analysis.hpp"
#include "tracer/capture/module_library.hpp"
#include "tracer/python/layout.hpp"

namespace hpcsample::tracer::python {

/// A binary that holds CPython, and what its native frames mean. It never changes.
class Interpreter {
 public:
  /// `module` is analysed, and has a PythonBuild.
  Interpreter(ModuleLibrary& library, ModuleId module, const Layout& layout);

  [[nodiscard]] ModuleId module() const { return module_; }
  [[nodiscard]] const fnbounds::PythonBuild& build() const { return build_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] fnbounds::NamedCode& named() const { return named_; }

  /// Whether it is a call of the C loop that runs bytecode.
  [[nodiscard]] bool is_eval(const Frame& frame) const;
  /// Whether it is the interpreter's own code, and not that of a program with it linked in.
  [[nodiscard]] bool owns(const Frame& frame) const;
  /// If the thread is waiting for the GIL: how many of the innermost frames do just that. Else 0.
  [[nodiscard]] std::size_t frames_awaiting_gil(const CallPath& path) const;

 private:
  [[nodiscard]] std::string_view name_of(const Frame& frame) const;

  ModuleLibrary& library_;
  const ModuleId module_;
  const fnbounds::PythonBuild build_;
  const Layout layout_;
  fnbounds::NamedCode& named_;
  const bool fills_module_;
};

/// For the user, about a build that layout_of() does not know.
std::string unknown_build_message(const fnbounds::PythonBuild& build, const std::string& path);

}  // namespace hpcsample::tracer::python
