#pragma once

#include <string>

#include "fnbounds/function_table.hpp"

namespace hpcsample::fnbounds {

struct GpuBinary {
  FunctionTable functions;  ///< At the addresses that hpcrun's profiles use.
  /// False if every function starts at 0 in a section of its own, as in NVIDIA's files. The
  /// addresses in its DWARF are then not those of the profiles.
  bool is_linked = true;
};

/// A 64-bit ELF file for any processor, as hpcrun keeps them in `gpubins/`. Throws Error.
GpuBinary read_gpu_binary(const std::string& path);

}  // namespace hpcsample::fnbounds
