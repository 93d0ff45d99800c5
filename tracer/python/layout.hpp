#pragma once

#include <cstdint>
#include <optional>

#include "fnbounds/python_build.hpp"

namespace hpcsample::tracer::python {

/// How Python frames tell which call of the interpreter's C loop runs them.
enum class Linkage : std::uint8_t {
  kOneEach,     ///< To 3.10: each call runs one frame.
  kCFrames,     ///< 3.11: each call has a `_PyCFrame` in its native frame.
  kEntryFrames  ///< From 3.12: each call has a Python frame of its own in its native frame.
};

enum class LineFormat : std::uint8_t {
  kLnotab,     ///< To 3.9
  kLinetable,  ///< 3.10
  kLocations
};

/// Where one build of CPython keeps what we read: offsets in its structures, in bytes.
/// test/targets/python/layout.c prints the same from the headers.
struct Layout {
  using Offset = std::uint32_t;

  Linkage linkage = Linkage::kEntryFrames;
  LineFormat lines = LineFormat::kLocations;

  struct Runtime {
    Offset interpreters = 0;
  } runtime;
  struct InterpreterState {
    Offset next = 0;
    Offset threads = 0;
  } interpreter;
  struct ThreadState {
    Offset next = 0;
    Offset id = 0;         ///< A pthread_t
    Offset native_id = 0;  ///< 0 before 3.11.
    Offset frame = 0;      ///< With `through_cframe`, the `_PyCFrame` that points to it.
    bool through_cframe = false;
  } thread;
  struct CFrame {
    Offset frame = 0;
    Offset previous = 0;
  } cframe;
  struct PythonFrame {
    Offset previous = 0;
    Offset code = 0;
    Offset instruction = 0;  ///< With kOneEach an index, otherwise a pointer.
    Offset entry = 0;        ///< `is_entry` with kCFrames, `owner` with kEntryFrames.
    Offset copy_index = 0;   ///< Into `code.copies`.
  } frame;
  struct Code {
    Offset name = 0;
    Offset file = 0;
    Offset first_line = 0;
    Offset line_table = 0;
    Offset bytecode = 0;
    Offset copies = 0;  ///< Each thread's own bytecode, without the GIL from 3.14; otherwise 0.
  } code;
  struct Object {
    Offset type = 8;
    Offset type_name = 24;
  } object;
  struct Bytes {
    Offset size = 16;
    Offset data = 32;
  } bytes;
  struct Text {
    Offset length = 16;
    Offset state = 32;
    Offset ascii_data = 48;
    Offset wide_data = 72;
    Offset kind_shift = 2;  ///< In bits, within `state`.
  } text;
};

/// Nothing for a build that we do not know.
std::optional<Layout> layout_of(const fnbounds::PythonBuild& build);

}  // namespace hpcsample::tracer::python
