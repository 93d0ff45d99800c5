#include "tracer/python/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fnbounds/base/text.hpp"

namespace hpcsample::tracer::python {
namespace {

/// How the names of the functions begin through which the interpreter makes calls.
constexpr std::array<std::string_view, 24> kInterpreterPrefixes = {
    "Py",           "_Py",           "cfunction_",     "method_vectorcall", "call_function",
    "do_call_core", "function_call", "function_code_", "fast_function",     "run_mod",
    "run_eval_",    "pyrun_",        "pymain_",        "builtin_",          "gen_send_ex",
    "gen_iternext", "slot_tp_",      "type_call",      "t_bootstrap",       "thread_run",
    "pythread_",    "take_gil",      "drop_gil",       "_TAIL_CALL_"};

bool is_named_as_python(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.starts_with("python") || name.starts_with("libpython") ||
         name.starts_with("platform-python");
}

}  // namespace

Interpreter::Interpreter(ModuleLibrary& library, ModuleId module, const Layout& layout)
    : library_(library),
      module_(module),
      build_(library.analysis(module)->python.value_or(fnbounds::PythonBuild{})),
      layout_(layout),
      named_(library.named_code("python")),
      fills_module_(is_named_as_python(library.description(module)->path)) {}

std::string_view Interpreter::name_of(const Frame& frame) const {
  const fnbounds::Analysis* analysis = library_.analysis(frame.module);
  if (analysis == nullptr) return {};
  return analysis->functions->find(frame.address).value_or(fnbounds::Function{}).name;
}

bool Interpreter::is_eval(const Frame& frame) const {
  return frame.module == module_ &&
         (frame.function == build_.eval || frame.function == build_.eval_cold);
}

bool Interpreter::owns(const Frame& frame) const {
  if (frame.module != module_) return false;
  if (fills_module_ || is_eval(frame)) return true;
  const std::string_view name = name_of(frame);
  return std::any_of(kInterpreterPrefixes.begin(), kInterpreterPrefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// `take_gil` has no name in a stripped build. But where Python's locks are semaphores, nothing
/// else in the interpreter waits on a condition.
std::size_t Interpreter::frames_awaiting_gil(const CallPath& path) const {
  const auto caller = std::find_if(path.frames.begin(), path.frames.end(),
                                   [&](const Frame& frame) { return frame.module == module_; });
  if (caller == path.frames.begin() || caller == path.frames.end()) return 0;
  const std::string_view callee = name_of(caller[-1]);
  const bool waits = callee.find("pthread_cond_") != std::string_view::npos &&
                     callee.find("wait") != std::string_view::npos;
  if (!waits) return 0;
  const bool is_for_gil = (fills_module_ && build_.has_semaphores) ||
                          name_of(*caller).find("_gil") != std::string_view::npos;
  return is_for_gil ? caller - path.frames.begin() : 0;
}

std::string unknown_build_message(const fnbounds::PythonBuild& build, const std::string& path) {
  const std::string version = build.version != 0
                                  ? fmt::format("this build of Python {}.{}", build.version >> 24,
                                                build.version >> 16 & 0xFF)
                                  : "this version of Python";
  return fmt::format(
      "Python functions are not shown for {}: {} is not known, so call paths keep the "
      "interpreter's C functions. Releases of CPython 3.6 to 3.15 are known",
      printable(path), version);
}

}  // namespace hpcsample::tracer::python
