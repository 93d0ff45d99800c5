#include "fnbounds/protocol.hpp"

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/error.hpp"

namespace hpcsample::fnbounds {
namespace {

constexpr std::string_view kTableTag = "hpcsample functions 1";
constexpr std::string_view kAnalysisTag = "hpcsample analysis 2";

template <typename Sequence>
void append_field(std::string& out, const Sequence& items) {
  const std::uint64_t size = items.size() * sizeof items[0];
  append(out, size);
  if (size != 0) out.append(reinterpret_cast<const char*>(items.data()), size);
}

class FieldReader {
 public:
  FieldReader(std::string_view bytes, std::string_view tag) : rest_(bytes) {
    if (field() != tag) refuse("they are of another kind or version");
  }

  std::string_view field() { return take(number()); }
  std::uint64_t number() { return load<std::uint64_t>(take(8)).value_or(0); }

  template <typename Plain>
  std::vector<Plain> array() {
    const std::string_view bytes = field();
    std::vector<Plain> items(bytes.size() / sizeof(Plain));
    if (!items.empty()) std::memcpy(items.data(), bytes.data(), items.size() * sizeof(Plain));
    return items;
  }

 private:
  [[noreturn]] static void refuse(const char* cause) { throw Error("read function bounds", cause); }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) refuse("they are cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace

std::string encode(const FunctionTable& table) {
  std::string out;
  append_field(out, kTableTag);
  append_field(out, table.entries());
  append_field(out, table.names());
  return out;
}

std::string encode(const Analysis& analysis) {
  std::string out;
  append_field(out, kAnalysisTag);
  append_field(out, analysis.build_id);
  append(out, analysis.build_id_address);
  append(out, analysis.entry);
  append_field(out, analysis.segments);
  append_field(out, encode(*analysis.functions));
  append_field(out, analysis.call_frames);
  append_field(out, analysis.damage);
  append_field(out,
               analysis.python ? std::span(&*analysis.python, 1) : std::span<const PythonBuild>());
  return out;
}

FunctionTable decode_function_table(std::string_view bytes) {
  FieldReader reader(bytes, kTableTag);
  auto entries = reader.array<FunctionTable::Entry>();
  return {std::move(entries), std::string(reader.field())};
}

Analysis decode_analysis(std::string_view bytes) {
  FieldReader reader(bytes, kAnalysisTag);
  Analysis analysis;
  analysis.build_id = reader.field();
  analysis.build_id_address = LinkAddr{reader.number()};
  analysis.entry = LinkAddr{reader.number()};
  analysis.segments = reader.array<Segment>();
  analysis.functions = std::make_shared<FunctionTable>(decode_function_table(reader.field()));
  analysis.call_frames = reader.field();
  analysis.damage = reader.field();
  analysis.python = load<PythonBuild>(reader.field());
  return analysis;
}

}  // namespace hpcsample::fnbounds
