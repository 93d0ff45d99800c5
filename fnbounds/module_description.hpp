#pragma once

#include <memory>
#include <string>

#include "fnbounds/base/call_path.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/file_stamp.hpp"

namespace hpcsample::fnbounds {

class FunctionTable;
class GeneratedNames;
class NamedCode;

enum class ModuleKind : std::uint8_t { kFile, kVdso, kJit, kNamed };

/// What the tracer learned about one module, for those who store and name its addresses.
struct ModuleDescription {
  ModuleId id = ModuleId::kNone;
  ModuleKind kind = ModuleKind::kFile;
  std::string path;      ///< As the process knows it. kJit: only a label.
  std::string build_id;  ///< Lower-case hex; empty if there is none.
  FileStamp stamp;       ///< kFile: as it was when it was analysed.
  std::string image;     ///< kVdso: the mapping's bytes.
  /// The very file that was mapped, even if `path` is gone or in another namespace. May be null.
  /// Whoever keeps this keeps its file system from being unmounted.
  std::shared_ptr<const UniqueFd> file;
  std::shared_ptr<const FunctionTable> functions;  ///< Null if the helper could not read it.
  std::shared_ptr<const NamedCode> named;          ///< kNamed: all that there is to it.
  std::shared_ptr<GeneratedNames> generated;       ///< kJit: where its names come from.
};

}  // namespace hpcsample::fnbounds
