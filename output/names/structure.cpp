#include "output/names/structure.hpp"

#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <unordered_map>

#include "fnbounds/base/text.hpp"
#include "output/format/input_file.hpp"

namespace hpcsample::output {
namespace {

constexpr std::uint64_t kMaxStructureBytes = std::uint64_t{2} << 30;
constexpr std::size_t kMaxStructureDepth = 4096;
constexpr std::size_t kStructureChunkBytes = 1 << 20;

/// hpcstruct copies names byte for byte, though XML allows no control characters and only valid
/// UTF-8. So such bytes pass through expat as characters of a private range.
constexpr int kRawBytes = 0xf700;

int describe_raw_bytes(void* /*data*/, const XML_Char* /*name*/, XML_Encoding* encoding) {
  for (int byte = 0; byte < 256; ++byte) {
    const bool is_text =
        (byte >= ' ' && byte < 0x80) || byte == '\t' || byte == '\n' || byte == '\r';
    encoding->map[byte] = is_text ? byte : kRawBytes + byte;
  }
  encoding->data = nullptr;
  encoding->convert = nullptr;
  encoding->release = nullptr;
  return XML_STATUS_OK;
}

std::string attribute_of(const XML_Char** attributes, std::string_view name) {
  while (*attributes != nullptr && *attributes != name) attributes += 2;
  std::string bytes;
  for (std::string_view text = *attributes != nullptr ? attributes[1] : ""; !text.empty();) {
    const bool is_raw = text.size() >= 3 && text[0] == '\xef' && (text[1] & 0xfc) == 0x9c;
    bytes += is_raw ? static_cast<char>((text[1] & 3) << 6 | (text[2] & 0x3f)) : text[0];
    text.remove_prefix(is_raw ? 3 : 1);
  }
  return bytes;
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
  explicit Parser(const std::string& module) : module_(module) {
    if (!expat_) throw std::bad_alloc();
    XML_SetUserData(expat_.get(), this);
    XML_SetUnknownEncodingHandler(expat_.get(), describe_raw_bytes, nullptr);
    XML_SetElementHandler(
        expat_.get(),
        [](void* self, const XML_Char* element, const XML_Char** attributes) {
          static_cast<Parser*>(self)->open(element, attributes);
        },
        [](void* self, const XML_Char* /*element*/) {
          std::vector<Context>& open = static_cast<Parser*>(self)->open_;
          if (open.size() > 1) open.pop_back();
        });
  }

  /// False once the file proves to be of another module. Throws Error if it is damaged.
  bool take(std::string_view xml, bool is_last) {
    const bool sound = XML_Parse(expat_.get(), xml.data(), static_cast<int>(xml.size()),
                                 is_last ? 1 : 0) == XML_STATUS_OK;
    if (sound || is_foreign_) return sound;
    const XML_Error code = XML_GetErrorCode(expat_.get());
    throw Error("read the structure file of " + printable(module_),
                fmt::format("{} at line {}",
                            code == XML_ERROR_ABORTED ? "too many levels" : XML_ErrorString(code),
                            XML_GetCurrentLineNumber(expat_.get())),
                "Run hpcstruct again.");
  }

  std::optional<Structure> finish() {
    if (!found_ || is_foreign_) return std::nullopt;
    // Only real functions count: for an inlined call, the file and line are not the definition's.
    std::unordered_map<std::string_view, Scope*> first_of_name;
    for (Scope& scope : structure_.scopes_) {
      if (scope.caller || scope.file == 0) continue;
      Scope& first = *first_of_name.try_emplace(scope.function, &scope).first->second;
      if (first.file != scope.file) first.has_namesake = true;
    }
    for (Scope& scope : structure_.scopes_) {
      if (scope.caller || scope.file == 0) continue;
      scope.has_namesake = first_of_name[scope.function]->has_namesake;
    }
    return std::move(structure_);
  }

 private:
  struct Context {
    std::optional<std::size_t> scope;
    std::size_t file = 0;
    std::optional<std::uint32_t> call_line;  ///< Set in the outer of a pair of `A` elements.
  };

  void open(std::string_view element, const XML_Char** attributes) {
    if (element == "LM") {
      const std::string described = attribute_of(attributes, "n");
      // hpcstruct reaches a GPU binary through a link in another folder.
      found_ = described == module_ ||
               (is_gpu_binary(module_) && base_name(described) == base_name(module_));
      is_foreign_ = !found_;
    }
    open_.push_back(enter(element, attributes));
    if (is_foreign_ || open_.size() > kMaxStructureDepth) XML_StopParser(expat_.get(), XML_FALSE);
  }

  Context enter(std::string_view element, const XML_Char** attributes) {
    const Context outer = open_.back();
    Context context = outer;
    const std::uint32_t line =
        parse_integer<std::uint32_t>(attribute_of(attributes, "l")).value_or(0);
    const std::string file = attribute_of(attributes, element == "F" ? "n" : "f");
    if (!file.empty()) context.file = file_index(file);
    if (element == "P") {
      context.scope =
          add_scope({.function = without_module_suffix(attribute_of(attributes, "n"), module_),
                     .file = context.file,
                     .line = line});
    } else if (element == "A" && outer.scope) {
      const std::string callee = attribute_of(attributes, "n");
      context.call_line = callee.empty() ? std::optional(line) : std::nullopt;
      // An `<inline>` scope only changes the file.
      if (!callee.empty() && callee != "<inline>") {
        context.scope = add_scope({callee, outer.scope, outer.file, outer.call_line.value_or(0)});
      }
    } else if ((element == "S" || element == "C") && outer.scope) {
      add_statements(attribute_of(attributes, "v"), {0, *outer.scope, context.file, line});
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
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> expat_{
      XML_ParserCreate("raw-bytes"), XML_ParserFree};
  Structure structure_;
  std::vector<Context> open_{1};
  std::unordered_map<std::string, std::size_t> file_indices_;
  bool found_ = false;
  bool is_foreign_ = false;
};

bool is_gpu_binary(std::string_view module) {
  return base_name(module).find(".gpubin") != std::string_view::npos;
}

std::optional<Structure> Structure::parse(std::string_view xml, const std::string& module) {
  Parser parser(module);
  for (; xml.size() > kStructureChunkBytes; xml.remove_prefix(kStructureChunkBytes)) {
    if (!parser.take(xml.substr(0, kStructureChunkBytes), false)) return std::nullopt;
  }
  parser.take(xml, true);
  return parser.finish();
}

std::optional<Structure> Structure::load(const std::string& directory, const std::string& module,
                                         const Notify& notify) {
  const std::string stem = directory + "/structs/" + std::string(base_name(module));
  // For a GPU binary, the name says whether hpcstruct looked for loops.
  for (const char* variant : {"", "-gpucfg-yes", "-gpucfg-no"}) {
    try {
      const std::string path = stem + variant + ".hpcstruct";
      InputFile file(path);
      if (file.size() > kMaxStructureBytes) throw unreadable(path, "it has more than 2 GiB");
      std::string xml;
      file.read(xml, file.size());
      if (auto structure = parse(xml, module)) return structure;
    } catch (const Error& error) {
      if (error.code() != ENOENT && notify) notify(error.what());
    }
    if (!is_gpu_binary(module)) break;
  }
  return std::nullopt;
}

std::uint32_t Structure::first_line(LinkAddr address) const {
  const auto after = statements_.upper_bound(raw(address));
  if (after == statements_.begin() || std::prev(after)->second.end <= raw(address)) return 0;
  const Scope& scope = scopes_[std::prev(after)->second.scope];
  return scope.caller ? 0 : scope.line;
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
  if (scope->has_namesake) {
    frames.back().defined_in = files_[scope->file];
    frames.back().defined_at = scope->line;
  }
  std::reverse(frames.begin(), frames.end());
  return frames;
}

}  // namespace hpcsample::output
