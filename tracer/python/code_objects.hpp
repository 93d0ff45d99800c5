#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "fnbounds/named_code.hpp"
#include "tracer/python/heap_reader.hpp"
#include "tracer/python/layout.hpp"

namespace hpcsample::tracer::python {

/// Names the code objects of one process.
///
/// They are freed, and the next ones often get the same addresses for all their parts. So what is
/// remembered of one counts only while its names and its line table still read the same.
class CodeObjects {
 public:
  /// `code_type` is where `PyCode_Type` is expected. `directory` is the process's, for scripts that
  /// it knows by a relative path.
  CodeObjects(const Layout& layout, fnbounds::NamedCode& named, std::uint64_t code_type,
              std::string directory);

  /// Before each reading of a thread.
  void begin();
  /// For the instruction `offset` bytes into `code`. Nothing if that is a stub of the interpreter's
  /// own. Throws Unreadable.
  std::optional<Frame> frame(HeapReader& heap, std::uint64_t code, std::int64_t offset);

 private:
  struct Marks {
    std::string name;
    std::string file;
    std::uint32_t first_line = 0;
    std::uint64_t table_size = 0;
    std::string table_start;

    friend bool operator==(const Marks&, const Marks&) = default;
  };
  struct Known {
    Marks marks;
    std::string table;
    std::unordered_map<std::int64_t, Frame> frames;  ///< By offset.
    std::uint64_t checked_in = 0;                    ///< The number of a reading.
  };

  void check_type(HeapReader& heap, std::uint64_t code);
  void check(HeapReader& heap, std::uint64_t code, Known& known);
  [[nodiscard]] fnbounds::NamedCode::Function function_of(const Marks& marks) const;

  const Layout layout_;
  fnbounds::NamedCode& named_;
  std::uint64_t code_type_;
  const std::string directory_;
  std::unordered_map<std::uint64_t, Known> known_;
  std::uint64_t reading_ = 0;
  std::size_t bytes_ = 0;  ///< Roughly, of all that was added to `known_`.
};

}  // namespace hpcsample::tracer::python
