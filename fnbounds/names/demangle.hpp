#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hpcsample::fnbounds {

/// Whether it starts as a symbol of C++ or Rust does.
inline bool is_mangled(std::string_view symbol) {
  return symbol.starts_with("_Z") || symbol.starts_with("_R");
}

/// Without a return type. Nothing if libiberty cannot read it, if it has more than 256 KiB, or if
/// it stands for more than 1 MiB.
std::optional<std::string> demangled(std::string_view symbol);

}  // namespace hpcsample::fnbounds
