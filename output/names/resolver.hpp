#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/base/error.hpp"
#include "fnbounds/module_description.hpp"
#include "output/format/profile.hpp"

namespace hpcsample::output {

/// The texts live as long as the resolver. They come from programs: escape them for each medium.
struct SourceFrame {
  /// As its authors write it: `ns::f(int)`, `kern::sweep`, `solve [OpenMP region 0]`, `memcpy@plt`.
  /// Compiler-made parts such as `f.cold` go by their function's name. Code without a name is
  /// `liblzma.so.5+0x1a2b0`, after the start of its function where that is known.
  std::string_view function;
  std::string_view file;   ///< Of `line`; empty if unknown.
  std::uint32_t line = 0;  ///< Where this frame is: in all but the last, the inlined call's line.
  /// What tells this function from others of its name: the file and line of its definition, or,
  /// with no file, its number among the module's symbols of that name. Unset if the name is enough.
  std::string_view defined_in;
  std::uint32_t defined_at = 0;
};

struct SourceLocation {
  /// Never empty. The real function, then the functions inlined into it, outermost first.
  std::vector<SourceFrame> frames;
  bool named = false;       ///< False if the real function has only a `module+0x...` label.
  bool unreadable = false;  ///< The module has debug information that cannot all be read.
};

/// The names of one module. Its files are opened at the first resolve(). Thread-safe.
class ModuleNames {
 public:
  virtual ~ModuleNames() = default;
  /// Short and for display: `libm.so.6`, `[vdso]`, `[jit]`.
  [[nodiscard]] virtual const std::string& label() const = 0;
  /// Cached; the reference stays valid.
  virtual const SourceLocation& resolve(LinkAddr address) = 0;
};

struct NameOptions {
  bool lines = true;          ///< False: function names alone, and no DWARF is read.
  bool debuginfod = true;     ///< Ask the servers in DEBUGINFOD_URLS, if it is set.
  bool region_lines = false;  ///< An OpenMP region's name ends with its line.
};

/// Turns addresses into names, never from another build than the one that ran. Thread-safe.
class NameResolver {
 public:
  /// `notify` hears, once a module, why its names are missing. It may be empty.
  explicit NameResolver(NameOptions options = {}, Notify notify = {});
  ~NameResolver();

  /// A module of a profile in `directory`. Equal entries give the same object.
  ModuleNames& module(const std::string& directory, const ModuleEntry& entry);
  /// A module of a live process. If its names are saved in `directory`, its file is left alone.
  ModuleNames& module(const fnbounds::ModuleDescription& description,
                      const std::string& directory = {});
  /// For what else is read beside the names.
  [[nodiscard]] const Notify& notify() const;

  /// Takes the names that the merged file at `path` keeps. Before module() is called for it.
  void use_kept_names(const std::string& path);
  /// All that the modules of profiles have resolved, for a merged file to keep.
  [[nodiscard]] std::string kept_names() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpcsample::output
