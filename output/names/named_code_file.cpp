#include "output/names/named_code_file.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "fnbounds/base/text.hpp"
#include "output/format/input_file.hpp"
#include "output/names/structure.hpp"
#include "output/names/xml_text.hpp"

namespace hpcsample::output {
namespace {

using fnbounds::NamedCode;

/// Absolute, since hpcprof's versions differ in how they match a relative one to its structure.
constexpr std::string_view kNamedCodeRoot = "/hpcsample-named-code/";

/// Caches what a derived class finds.
class NamedCodeNames : public ModuleNames {
 public:
  explicit NamedCodeNames(std::string_view kind) : label_(fmt::format("[{}]", kind)) {}

  [[nodiscard]] const std::string& label() const final { return label_; }

  const SourceLocation& resolve(LinkAddr address) final {
    const std::lock_guard lock(mutex_);
    const auto [known, added] = locations_.try_emplace(address);
    if (!added) return known->second;
    const std::optional<Place> place = find(address);
    if (!place) return known->second = {.frames = {{.function = label_}}};
    const std::string_view file = *texts_.insert(place->file).first;
    return known->second = {.frames = {{.function = *texts_.insert(place->name).first,
                                        .file = file,
                                        .line = NamedCode::line_at(address),
                                        .defined_in = file,
                                        .defined_at = file.empty() ? 0 : place->first_line}},
                            .named = true};
  }

 protected:
  using Place = NamedCode::Function;

 private:
  virtual std::optional<Place> find(LinkAddr address) = 0;

  const std::string label_;
  std::mutex mutex_;
  std::unordered_map<LinkAddr, SourceLocation> locations_;
  std::unordered_set<std::string> texts_;
};

class LiveNamedCode final : public NamedCodeNames {
 public:
  explicit LiveNamedCode(std::shared_ptr<const NamedCode> code)
      : NamedCodeNames(code->kind()), code_(std::move(code)) {}

 private:
  std::optional<Place> find(LinkAddr address) override {
    const NamedCode::Function* function = code_->function_at(address);
    if (function == nullptr) return std::nullopt;
    return *function;
  }

  const std::shared_ptr<const NamedCode> code_;
};

std::string_view kind_of_named_code(const ModuleEntry& entry) {
  const std::string_view name = base_name(entry.path);
  return name.substr(0, name.rfind('-'));
}

class StoredNamedCode final : public NamedCodeNames {
 public:
  StoredNamedCode(std::string directory, const ModuleEntry& entry, Notify notify)
      : NamedCodeNames(kind_of_named_code(entry)),
        directory_(std::move(directory)),
        module_(entry.path),
        path_(directory_ + "/" + named_code_file(entry)),
        notify_(std::move(notify)) {}

 private:
  std::optional<Place> find(LinkAddr address) override {
    if (auto place = look_up(address)) return place;
    // The job may still be running, and a profile be newer than our reading.
    if (const std::uint64_t size = file_size(); std::exchange(size_, size) != size) {
      structure_ = Structure::load(directory_, module_);
      if (auto place = look_up(address)) return place;
    }
    if (const Notify notify = std::exchange(notify_, nullptr)) {
      notify(fmt::format("some {} functions have no names: {} is missing or damaged",
                         printable(label()), printable(path_)));
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Place> look_up(LinkAddr address) const {
    if (!structure_) return std::nullopt;
    const auto frames = structure_->locate(address);
    if (frames.empty() || frames.front().function.empty()) return std::nullopt;
    return Place{frames.front().function, frames.front().file, structure_->first_line(address)};
  }

  [[nodiscard]] std::uint64_t file_size() const try {
    return InputFile(path_).size();
  } catch (const Error&) {
    return 0;
  }

  const std::string directory_;
  const std::string module_;
  const std::string path_;
  Notify notify_;
  std::uint64_t size_ = 0;
  std::optional<Structure> structure_;
};

}  // namespace

ModuleEntry entry_for_named_code(const NamedCode& code) {
  std::random_device random;
  return {.path =
              fmt::format("{}{}-{:08x}{:08x}", kNamedCodeRoot, code.kind(), random(), random())};
}

bool is_named_code(const ModuleEntry& entry) { return entry.path.starts_with(kNamedCodeRoot); }

std::string named_code_file(const ModuleEntry& entry) {
  return fmt::format("structs/{}.hpcstruct", base_name(entry.path));
}

std::string encode_named_code(const NamedCode& code, const ModuleEntry& entry) {
  const std::vector<NamedCode::Listed> functions = code.list();
  std::map<std::string_view, std::vector<const NamedCode::Listed*>> by_file;
  for (const NamedCode::Listed& listed : functions)
    by_file[listed.function->file].push_back(&listed);

  std::string xml = fmt::format(
      "<?xml version=\"1.0\"?>\n<HPCToolkitStructure i=\"0\" version=\"4.9\" n=\"\">\n"
      "<LM i=\"1\" n=\"{}\" has-calls=\"0\" v=\"{{}}\">\n",
      xml_text(entry.path));
  std::size_t id = 1;
  const auto byte_at = [](std::uint64_t at) {
    return fmt::format("{{[{:#x}-{:#x})}}", at, at + 1);
  };
  for (const auto& [file, in_file] : by_file) {
    xml += fmt::format("<F i=\"{}\" n=\"{}\">\n", ++id,
                       file.empty() ? "[" + code.kind() + "]" : xml_text(file));
    for (const NamedCode::Listed* listed : in_file) {
      xml += fmt::format("<P i=\"{}\" n=\"{}\" l=\"{}\" v=\"{}\">\n", ++id,
                         xml_text(listed->function->name), listed->function->first_line,
                         byte_at(raw(listed->start)));
      for (const std::uint32_t line : listed->lines) {
        xml += fmt::format("<S i=\"{}\" l=\"{}\" v=\"{}\"/>\n", ++id, line,
                           byte_at(raw(listed->start) + line));
      }
      xml += "</P>\n";
    }
    xml += "</F>\n";
  }
  return xml + "</LM>\n</HPCToolkitStructure>\n";
}

std::unique_ptr<ModuleNames> stored_named_code(std::string directory, const ModuleEntry& entry,
                                               Notify notify) {
  return std::make_unique<StoredNamedCode>(std::move(directory), entry, std::move(notify));
}

std::unique_ptr<ModuleNames> live_named_code(std::shared_ptr<const NamedCode> code) {
  return std::make_unique<LiveNamedCode>(std::move(code));
}

}  // namespace hpcsample::output
