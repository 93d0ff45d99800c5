#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/base/address.hpp"

namespace hpcsample::fnbounds {

class ElfFile;

struct DebugFrame {
  std::string_view function;  ///< May be mangled, or empty.
  std::string file;
  std::uint32_t line = 0;
};

struct DebugLocation {
  /// The real function, then those inlined into it. Each but the last has the place of its call.
  std::vector<DebugFrame> frames;
  std::string_view main_program;  ///< What `MAIN__` is called in this Fortran source file.
};

/// One file's DWARF, in our own memory. A compilation unit is parsed when an address first falls in
/// it. Not thread-safe.
class DebugInfo {
 public:
  /// Null if there is no DWARF that can be read. `may_download` allows debuginfod for a dwz file.
  static std::unique_ptr<DebugInfo> open(const std::string& path, bool may_download);
  /// The same for the very file that was found at `path`. Null if that has changed since.
  static std::unique_ptr<DebugInfo> open(const ElfFile& file, const std::string& path,
                                         bool may_download);
  ~DebugInfo();

  /// No frames if nothing is known. The views live as long as this object.
  DebugLocation locate(LinkAddr address);

 private:
  struct State;
  static std::unique_ptr<DebugInfo> read(int fd, const std::string& path, bool may_download);
  explicit DebugInfo(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace hpcsample::fnbounds
