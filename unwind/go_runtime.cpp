#include "unwind/go_runtime.hpp"

#include <utility>

namespace hpcsample::unwind {

GoRole go_role(std::string_view function) {
  using enum GoRole;
  constexpr std::pair<std::string_view, GoRole> kRoles[] = {
      {"runtime.goexit", kRoot},
      {"runtime.mstart", kRoot},
      {"runtime.rt0_go", kRoot},
      {"runtime.clone", kAbandonsStack},
      {"runtime.mcall", kAbandonsStack},
      {"runtime.morestack", kAbandonsStack},
      {"runtime.systemstack", kSwitchesStack},
      {"runtime.asmcgocall", kSwitchesStack},
      {"runtime.nanotime1", kSwitchesStack},
      {"runtime.walltime", kSwitchesStack},
      {"time.now", kSwitchesStack},
      {"runtime.asyncPreempt", kInjected},
      {"runtime.sigpanic", kInjected},
  };
  constexpr std::string_view kAssembly = ".abi0";
  if (function.ends_with(kAssembly)) function.remove_suffix(kAssembly.size());
  for (const auto& [name, role] : kRoles) {
    if (name == function) return role;
  }
  return kOrdinary;
}

}  // namespace hpcsample::unwind
