#include "fnbounds/base/helper_path.hpp"

#include <filesystem>

#include "fnbounds/base/file.hpp"

namespace hpcsample {

std::string helper_path(std::string_view name) {
  const std::filesystem::path program = read_link("/proc/self/exe").value_or("");
  return (program.parent_path() / HPCSAMPLE_HELPER_FROM_PROGRAM / name).lexically_normal();
}

}  // namespace hpcsample
