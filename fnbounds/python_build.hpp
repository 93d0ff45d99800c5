#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "fnbounds/base/address.hpp"

namespace hpcsample::fnbounds {

class ElfFile;
class FunctionTable;

/// What a binary that holds CPython tells of it. Plain data; an address of 0 is unknown.
struct PythonBuild {
  std::uint32_t version = 0;  ///< As PY_VERSION_HEX; only major and minor before 3.11. 0: unknown.
  bool traces_refs = false;   ///< Built with Py_TRACE_REFS, which moves every object's fields.
  bool has_semaphores = false;  ///< Otherwise its locks wait on conditions, as the GIL does.
  LinkAddr runtime{};           ///< `_PyRuntime`; in 3.6, the head of the list of interpreters.
  LinkAddr code_type{};         ///< `PyCode_Type`
  LinkAddr eval{};              ///< `_PyEval_EvalFrameDefault`
  LinkAddr eval_cold{};         ///< The part of it that the compiler moved away.
  /// The first bytes of `_PyRuntime`, where 3.13 and later describe their structures.
  std::array<char, 1024> debug_offsets{};
};

/// Nothing unless `file` holds an interpreter.
std::optional<PythonBuild> find_python(const ElfFile& file, const FunctionTable& functions);

}  // namespace hpcsample::fnbounds
