#include "tracer/python/code_objects.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "tracer/python/line_table.hpp"
#include "tracer/python/objects.hpp"

namespace hpcsample::tracer::python {
namespace {

using fnbounds::NamedCode;

constexpr std::uint64_t kComparedTableBytes = 128;
constexpr std::uint64_t kLargestLineTable = 1 << 20;
constexpr std::size_t kMostRememberedBytes = 8 << 20;
constexpr std::size_t kBytesAFrame = 64;

}  // namespace

CodeObjects::CodeObjects(const Layout& layout, NamedCode& named, std::uint64_t code_type,
                         std::string directory)
    : layout_(layout), named_(named), code_type_(code_type), directory_(std::move(directory)) {}

void CodeObjects::begin() {
  ++reading_;
  if (bytes_ <= kMostRememberedBytes) return;
  known_.clear();
  bytes_ = 0;
}

/// A program that is linked against libpython may have a copy of the type in place of the original.
void CodeObjects::check_type(HeapReader& heap, std::uint64_t code) {
  constexpr std::string_view kName("code", sizeof "code");
  const std::uint64_t type = heap.get(code + layout_.object.type);
  if (type == code_type_) return;
  if (heap.copy(heap.get(type + layout_.object.type_name), kName.size()) != kName) {
    throw Unreadable();
  }
  code_type_ = type;
}

void CodeObjects::check(HeapReader& heap, std::uint64_t code, Known& known) {
  check_type(heap, code);
  const auto text_at = [&](Layout::Offset field) {
    return read_text(heap, layout_, heap.get(code + field), NamedCode::kLongestText);
  };
  const std::uint64_t table = heap.get(code + layout_.code.line_table);
  Marks marks{.name = text_at(layout_.code.name),
              .file = text_at(layout_.code.file),
              .first_line = heap.get<std::uint32_t>(code + layout_.code.first_line),
              .table_size = heap.get(table + layout_.bytes.size)};
  const std::uint64_t data = table + layout_.bytes.data;
  marks.table_start = heap.copy(data, std::min(marks.table_size, kComparedTableBytes));
  if (known.checked_in == 0 || marks != known.marks) {
    known = {.marks = std::move(marks)};
    const std::uint64_t size = known.marks.table_size;
    if (size <= kComparedTableBytes) {
      known.table = known.marks.table_start;
    } else if (size <= kLargestLineTable) {
      known.table = heap.copy_once(data, size);
    }
    bytes_ += known.marks.name.size() + known.marks.file.size() + 2 * known.table.size();
  }
  known.checked_in = reading_;
}

NamedCode::Function CodeObjects::function_of(const Marks& marks) const {
  const bool is_relative = !marks.file.empty() && marks.file[0] != '/' && marks.file[0] != '<';
  return {.name = marks.name,
          .file = is_relative
                      ? (std::filesystem::path(directory_) / marks.file).lexically_normal().string()
                      : marks.file,
          .first_line = marks.first_line};
}

std::optional<Frame> CodeObjects::frame(HeapReader& heap, std::uint64_t code, std::int64_t offset) {
  const auto [entry, is_new] = known_.try_emplace(code);
  if (is_new) bytes_ += sizeof(Known);
  Known& known = entry->second;
  if (known.checked_in != reading_) check(heap, code, known);
  const Marks& marks = known.marks;
  // From 3.13 this stands between a call of a class and its __init__.
  if (marks.file == "__init__" && marks.name == "__init__") return std::nullopt;
  if (const auto found = known.frames.find(offset); found != known.frames.end()) {
    return found->second;
  }
  const std::uint32_t line = known.table.size() == marks.table_size
                                 ? line_of(layout_.lines, known.table, marks.first_line, offset)
                                 : 0;
  bytes_ += kBytesAFrame;
  return known.frames.emplace(offset, named_.frame(function_of(marks), line)).first->second;
}

}  // namespace hpcsample::tracer::python
