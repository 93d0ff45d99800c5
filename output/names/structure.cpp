#include "output/names/structure.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "fnbounds/base/text.hpp"
#include "output/format/input_file.hpp"

namespace hpcsample::output {
namespace {

constexpr std::uint64_t kMaxStructureBytes = std::uint64_t{2} << 30;
constexpr std::size_t kMaxStructureDepth = 4096;

std::string unescaped(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 5> kEntities = {
      {{"&lt;", '<'}, {"&gt;", '>'}, {"&amp;", '&'}, {"&quot;", '"'}, {"&apos;", '\''}}};
  std::string plain;
  while (!text.empty()) {
    const auto* entity = std::find_if(kEntities.begin(), kEntities.end(), [&](const auto& each) {
      return text.starts_with(each.first);
    });
    plain += entity != kEntities.end() ? entity->second : text.front();
    text.remove_prefix(entity != kEntities.end() ? entity->first.size() : 1);
  }
  return plain;
}

/// hpcstruct writes attributes in one way only, and escapes quotes and brackets in them.
std::string attribute_of(std::string_view tag, std::string_view name) {
  const std::string opening = " " + std::string(name) + "=\"";
  const std::size_t at = tag.find(opening);
  if (at == std::string_view::npos) return {};
  tag.remove_prefix(at + opening.size());
  return unescaped(tag.substr(0, tag.find('"')));
}

/// `name [libfoo.so]` in a module without DWARF.
std::string without_module_suffix(std::string name, std::string_view module) {
  const std::string suffix = " [" + std::string(base_name(module)) + "]";
  if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  return name.starts_with("<unknown procedure>") ? "" : name;
}

}  // namespace

class Structure::Parser {
 public:
  explicit Parser(const std::string& module) : module_(module) {}

  /// False once the file proves to be of another module, or absurd.
  bool take(std::string_view tag) {
    if (tag.starts_with('/')) {
      if (open_.size() > 1) open_.pop_back();
      return true;
    }
    if (tag.starts_with('!') || tag.starts_with('?')) return true;
    const std::string_view element = tag.substr(0, tag.find(' '));
    if (element == "LM" && attribute_of(tag, "n") != module_) return false;
    found_ |= element == "LM";
    const Context context = enter(element, tag);
    if (!tag.ends_with('/')) open_.push_back(context);
    return open_.size() < kMaxStructureDepth;
  }

  std::optional<Structure> finish() {
    return found_ ? std::optional(std::move(structure_)) : std::nullopt;
  }

 private:
  struct Context {
    std::optional<std::size_t> scope;
    std::size_t file = 0;
    std::optional<std::uint32_t> call_line;  ///< Set in the outer of a pair of `A` elements.
  };

  Context enter(std::string_view element, std::string_view tag) {
    const Context outer = open_.back();
    Context context = outer;
    const std::uint32_t line = parse_integer<std::uint32_t>(attribute_of(tag, "l")).value_or(0);
    const std::string file = attribute_of(tag, element == "F" ? "n" : "f");
    if (!file.empty()) context.file = file_index(file);
    if (element == "P") {
      context.scope = add_scope({without_module_suffix(attribute_of(tag, "n"), module_)});
    } else if (element == "A" && outer.scope) {
      const std::string callee = attribute_of(tag, "n");
      context.call_line = callee.empty() ? std::optional(line) : std::nullopt;
      // An `<inline>` scope only changes the file.
      if (!callee.empty() && callee != "<inline>") {
        context.scope = add_scope({callee, outer.scope, outer.file, outer.call_line.value_or(0)});
      }
    } else if ((element == "S" || element == "C") && outer.scope) {
      add_statements(attribute_of(tag, "v"), {0, *outer.scope, context.file, line});
    }
    return context;
  }

  std::size_t add_scope(Scope scope) {
    structure_.scopes_.push_back(std::move(scope));
    return structure_.scopes_.size() - 1;
  }

  std::size_t file_index(const std::string& file) {
    if (file.starts_with('[') || file.starts_with("<unknown file>")) return 0;
    const auto [entry, added] = file_indices_.emplace(file, structure_.files_.size());
    if (added) structure_.files_.push_back(file);
    return entry->second;
  }

  /// `{[0x1129-0x1131) [0x1140-0x1148)}`
  void add_statements(const std::string& ranges, Statement statement) {
    for (const std::string_view range : split(ranges, '[')) {
      const auto bounds = split(range.substr(0, range.find(')')), '-');
      if (bounds.size() != 2 || bounds[0].size() < 2 || bounds[1].size() < 2) continue;
      const auto start = parse_integer<std::uint64_t>(bounds[0].substr(2), 16);
      statement.end = parse_integer<std::uint64_t>(bounds[1].substr(2), 16).value_or(0);
      if (start) structure_.statements_.emplace(*start, statement);
    }
  }

  const std::string& module_;
  Structure structure_;
  std::vector<Context> open_{1};
  std::unordered_map<std::string, std::size_t> file_indices_;
  bool found_ = false;
};

std::optional<Structure> Structure::parse(std::string_view xml, const std::string& module) {
  Parser parser(module);
  for (std::size_t at = 0; (at = xml.find('<', at)) != std::string_view::npos;) {
    const std::size_t end = xml.find('>', at);
    if (end == std::string_view::npos) break;
    if (!parser.take(xml.substr(at + 1, end - at - 1))) return std::nullopt;
    at = end;
  }
  return parser.finish();
}

std::optional<Structure> Structure::load(const std::string& directory,
                                         const std::string& module) try {
  InputFile file(directory + "/structs/" + std::string(base_name(module)) + ".hpcstruct");
  if (file.size() > kMaxStructureBytes) return std::nullopt;
  std::string xml;
  file.read(xml, file.size());
  return parse(xml, module);
} catch (const Error&) {
  return std::nullopt;
}

std::vector<Structure::Frame> Structure::locate(LinkAddr address) const {
  const auto after = statements_.upper_bound(raw(address));
  if (after == statements_.begin() || std::prev(after)->second.end <= raw(address)) return {};
  const Statement& statement = std::prev(after)->second;
  const Scope* scope = &scopes_[statement.scope];
  std::vector<Frame> frames = {{scope->function, files_[statement.file], statement.line}};
  for (; scope->caller; scope = &scopes_[*scope->caller]) {
    frames.push_back(
        {scopes_[*scope->caller].function, files_[scope->call_file], scope->call_line});
  }
  std::reverse(frames.begin(), frames.end());
  return frames;
}

}  // namespace hpcsample::output
