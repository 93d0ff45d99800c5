#include "output/format/reader.hpp"

#include <cstdlib>

#include "fnbounds/base/error.hpp"
#include "test/unit/format/invariants.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hpcsample;
  try {
    const auto profile =
        output::parse_profile({reinterpret_cast<const char*>(data), size}, "input");
    if (!output::is_sound(profile)) std::abort();
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
