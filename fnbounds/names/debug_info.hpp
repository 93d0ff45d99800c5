#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/base/address.hpp"
#include "fnbounds/base/error.hpp"

namespace hpcsample::fnbounds {

class ElfFile;

struct DebugFrame {
  std::string_view function;  ///< May be mangled, or empty.
  std::string file;
  std::uint32_t line = 0;

  /// The name with its scopes and parameters, where `function` does not tell them. Else empty.
  std::string_view source_name;
  /// For an inlined function whose name is not mangled: where a copy of it starts that is not
  /// inlined.
  std::optional<LinkAddr> copy;
  bool is_nested = false;    ///< In a Fortran procedure, which its symbol does not name.
  bool is_external = false;  ///< No other function of the module can have its name.
  /// Where any other function is defined, as far as that is known.
  std::string_view defined_in;
  std::uint32_t defined_at = 0;
};

struct DebugLocation {
  /// The real function, then those inlined into it. Each but the last has the place of its call.
  std::vector<DebugFrame> frames;
  std::string_view main_program;  ///< What this Fortran source file calls its main program.
};

/// Where an OpenMP region stands in the source.
struct RegionSource {
  std::uint32_t line = 0;  ///< Of its directive; 0 if unknown.
  DebugFrame owner;        ///< Set where the symbol does not tell the function that it is in.
  bool has_several_owners = false;  ///< As the instances of a template are.
};

/// One file's DWARF, in our own memory. A compilation unit is parsed when an address first falls in
/// it. Not thread-safe.
class DebugInfo {
 public:
  /// Null if there is no DWARF that can be read. `may_download` allows debuginfod for a dwz file.
  /// `on_fault` hears, now or in locate(), why DWARF that is there cannot be read.
  static std::unique_ptr<DebugInfo> open(const std::string& path, bool may_download,
                                         const Notify& on_fault = {});
  /// The same for the very file that was found at `path`. Null if that has changed since.
  static std::unique_ptr<DebugInfo> open(const ElfFile& file, const std::string& path,
                                         bool may_download, const Notify& on_fault = {});
  ~DebugInfo();

  /// No frames if nothing is known. The views live as long as this object.
  DebugLocation locate(LinkAddr address);
  /// `address` is in the function that a compiler made of the region.
  RegionSource region_at(LinkAddr address);

 private:
  struct State;
  static std::unique_ptr<DebugInfo> read(int fd, const std::string& path, bool may_download,
                                         const Notify& on_fault);
  explicit DebugInfo(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace hpcsample::fnbounds
