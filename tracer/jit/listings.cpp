#include "tracer/jit/listings.hpp"

#include <algorithm>
#include <utility>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::tracer::jit {
namespace {

using fnbounds::c_string;
using fnbounds::load;

struct DumpHeader {
  std::uint32_t magic, version, size, machine, padding, pid;
  std::uint64_t time, flags;
};
struct DumpRecord {
  std::uint32_t kind, size;
  std::uint64_t time;
};
struct DumpLoad {
  DumpRecord record;
  std::uint32_t pid, tid;
  std::uint64_t mapped_at, address, size, index;
};
struct DumpMove {
  DumpRecord record;
  std::uint32_t pid, tid;
  std::uint64_t mapped_at, old_address, address, size, index;
};
struct DumpDebugInfo {
  DumpRecord record;
  std::uint64_t address, count;
};
struct DumpLine {
  std::uint64_t address;
  std::uint32_t line, discriminator;
};

constexpr std::uint32_t kDumpMagic = 0x4A695444;
constexpr std::uint64_t kDumpCountsCycles = 1;
enum DumpKind : std::uint8_t { kCodeLoad, kCodeMove, kDebugInfo };

std::optional<std::uint64_t> take_hex(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  return parse_integer<std::uint64_t>(word.substr(word.starts_with("0x") ? 2 : 0), 16);
}

}  // namespace

std::size_t PerfMapParser::parse(std::string_view bytes, Clock::time_point since,
                                 std::vector<CodePiece>& pieces) {
  const std::string_view whole = bytes.substr(0, bytes.rfind('\n') + 1);
  for (std::string_view line : split(whole, '\n')) {
    const auto start = take_hex(line);
    const auto size = take_hex(line);
    if (!start || !size) continue;
    pieces.push_back({*start, *size, std::string(line.substr(0, CodePiece::kLongestText)), since});
  }
  return whole.size();
}

std::size_t JitDumpParser::parse(std::string_view bytes, Clock::time_point since,
                                 std::vector<CodePiece>& pieces) {
  std::size_t at = 0;
  if (!has_header_) {
    const auto header = load<DumpHeader>(bytes);
    if (!header || header->magic != kDumpMagic || header->size < sizeof *header ||
        header->size > bytes.size()) {
      return 0;
    }
    has_header_ = true;
    has_our_clock_ = (header->flags & kDumpCountsCycles) == 0;
    at = header->size;
  }
  const auto now = static_cast<std::uint64_t>(Nanos(Clock::now().time_since_epoch()).count());
  while (const auto record = load<DumpRecord>(bytes, at)) {
    if (record->size < sizeof *record || record->size > bytes.size() - at) break;
    const std::string_view body = bytes.substr(at, record->size);
    at += body.size();
    if (record->kind == kDebugInfo) debug_record_ = body;
    std::optional<CodePiece> piece;
    if (record->kind == kCodeLoad) piece = load_code(body);
    if (record->kind == kCodeMove) piece = move_code(body);
    if (!piece) continue;
    const bool is_dated = has_our_clock_ && record->time != 0 && record->time <= now;
    piece->since = is_dated ? Clock::time_point(Nanos(record->time)) : since;
    pieces.push_back(std::move(*piece));
  }
  return at;
}

std::optional<CodePiece> JitDumpParser::load_code(std::string_view record) {
  constexpr std::size_t kMostMovable = 200'000;
  const auto code = load<DumpLoad>(record);
  if (!code) return std::nullopt;
  CodePiece piece{code->address, code->size,
                  std::string(c_string(record, sizeof *code).substr(0, CodePiece::kLongestText))};
  add_lines(piece);
  debug_record_.clear();
  if (names_.size() < kMostMovable) names_[code->index] = piece.name;
  return piece;
}

std::optional<CodePiece> JitDumpParser::move_code(std::string_view record) const {
  const auto move = load<DumpMove>(record);
  const auto name = move ? names_.find(move->index) : names_.end();
  if (!move || name == names_.end()) return std::nullopt;
  return CodePiece{move->address, move->size, name->second};
}

void JitDumpParser::add_lines(CodePiece& piece) const {
  const auto info = load<DumpDebugInfo>(debug_record_);
  if (!info || info->address != piece.start) return;
  std::vector<LineRow> rows;
  for (std::size_t at = sizeof *info; rows.size() < info->count;) {
    const auto line = load<DumpLine>(debug_record_, at);
    if (!line) break;
    const std::string_view file = c_string(debug_record_, at + sizeof *line);
    at += sizeof *line + file.size() + 1;
    const bool repeats_file = file == "\xff" && !rows.empty();
    rows.push_back({line->address, line->line, repeats_file ? rows.back().file : file});
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const LineRow& a, const LineRow& b) { return a.address < b.address; });
  // LLVM and V8 add the size of the ELF header that `perf inject` will put before the code.
  constexpr std::uint64_t kElfHeaderBytes = 64;
  if (!rows.empty() && rows.front().address >= piece.start + kElfHeaderBytes) {
    for (LineRow& row : rows) row.address -= kElfHeaderBytes;
  }
  piece.set_lines(rows);
}

}  // namespace hpcsample::tracer::jit
