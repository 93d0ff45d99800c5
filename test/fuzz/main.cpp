// One program holds all targets, and FUZZ_TARGET chooses. Without that it lists them.

#include <cstdint>
#include <iostream>

#include "fnbounds/base/error.hpp"
#include "test/fuzz/targets.hpp"

namespace hpcsample::fuzz {
namespace {

Target chosen_target() {
  const char* name = std::getenv("FUZZ_TARGET");
  for (const auto& targets : {measurement_targets(), process_targets()}) {
    for (const Target& target : targets) {
      if (name == nullptr) std::cout << target.name << std::endl;
      if (name != nullptr && target.name == name) return target;
    }
  }
  if (name != nullptr) std::cerr << "There is no fuzz target " << name << ".\n";
  std::_Exit(name == nullptr ? 0 : 2);
}

}  // namespace
}  // namespace hpcsample::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  static const hpcsample::fuzz::Target kTarget = hpcsample::fuzz::chosen_target();
  kTarget.parse({reinterpret_cast<const char*>(data), size});
  return 0;
} catch (const hpcsample::Error&) {
  return 0;
}
