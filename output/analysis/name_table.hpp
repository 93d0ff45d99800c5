#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "fnbounds/base/address.hpp"
#include "fnbounds/base/loop_body.hpp"
#include "output/analysis/activity.hpp"
#include "output/analysis/key_index.hpp"

namespace hpcsample::report {

enum class TextId : std::uint32_t { kEmpty = 0 };
enum class FunctionId : std::uint32_t {};
enum class SiteId : std::uint32_t {};
enum class LoopId : std::uint32_t { kNone = 0 };

inline constexpr std::string_view kPartialPaths = "<partial call paths>";
inline constexpr std::string_view kNotSampled = "<not sampled>";
inline constexpr std::string_view kLauncherPaths = "<launcher>";
inline constexpr std::string_view kSmallerPaths = "<smaller paths>";

struct SourceLine {
  TextId file = TextId::kEmpty;
  std::uint32_t line = 0;  ///< 0: unknown.

  friend bool operator==(const SourceLine&, const SourceLine&) = default;
};

struct NamedFunction {
  TextId name{};
  TextId module{};  ///< Base name. Empty for a placeholder such as kNotSampled.
  TextId file{};
  FunctionRole role;
  SourceLine defined_at;    ///< As in output::SourceFrame.
  TextId plain_name{};      ///< `name` without what tells it from others. add_function() sets it.
  bool unreadable = false;  ///< Its module has debug information that cannot all be read.
};

/// One loop of the machine code.
struct NamedLoop {
  LoopId parent = LoopId::kNone;  ///< An earlier one.
  FunctionId function{};          ///< In whose source it stands, inlined or not.
  SourceLine source;
  LinkAddr header{};
  bool approximate = false;  ///< It depends on a jump whose targets were guessed.
  fnbounds::LoopBody body;
};

/// What a tree's node stands for: a function, maybe at one of its lines.
struct SourceSite {
  FunctionId function{};
  SourceLine source;
  bool inlined = false;
  SiteId without_line{};
  LoopId loop = LoopId::kNone;  ///< The innermost one; set in the last site of an address only.
};

/// Every name of a report, stored once. Texts are printable: valid UTF-8, no control characters.
class NameTable {
 public:
  NameTable();
  NameTable(NameTable&&) = default;
  NameTable& operator=(NameTable&&) = default;

  TextId add_text(std::string_view bytes);
  /// A function is known by its name, module and place; the first description of it is kept.
  FunctionId add_function(const NamedFunction& function);
  /// Its plain name stays.
  void rename(FunctionId function, std::string_view name) {
    functions_[raw(function)].name = add_text(name);
  }
  SiteId add_site(FunctionId function, bool inlined, SourceLine source = {},
                  LoopId loop = LoopId::kNone);
  /// A loop is known by its parent, function and header.
  LoopId add_loop(const NamedLoop& loop);
  /// A site that is nothing but a name.
  SiteId add_placeholder(std::string_view name);

  const std::string& operator[](TextId id) const { return *texts_[raw(id)]; }
  const NamedFunction& operator[](FunctionId id) const { return functions_[raw(id)]; }
  const SourceSite& operator[](SiteId id) const { return sites_[raw(id)]; }
  const NamedLoop& operator[](LoopId id) const { return loops_[raw(id)]; }

  [[nodiscard]] const std::string& name(FunctionId id) const { return (*this)[(*this)[id].name]; }
  [[nodiscard]] const std::string& name(SiteId id) const { return name((*this)[id].function); }
  [[nodiscard]] const std::string& module(FunctionId id) const {
    return (*this)[(*this)[id].module];
  }
  [[nodiscard]] std::size_t text_count() const { return texts_.size(); }
  [[nodiscard]] std::size_t function_count() const { return functions_.size(); }
  [[nodiscard]] std::size_t site_count() const { return sites_.size(); }
  /// With LoopId::kNone.
  [[nodiscard]] std::size_t loop_count() const { return loops_.size(); }

 private:
  SiteId find_or_add(SourceSite site);
  std::uint32_t line_number(SourceLine source);

  std::unordered_map<std::string, TextId> text_ids_;
  std::vector<const std::string*> texts_;  ///< The keys of `text_ids_`.
  std::vector<NamedFunction> functions_;
  KeyIndex name_ids_;  ///< Of pairs of a plain name and a module.
  KeyIndex function_ids_;
  std::vector<SourceSite> sites_;
  KeyIndex site_ids_;
  KeyIndex line_ids_;
  std::uint32_t line_count_ = 0;
  std::vector<NamedLoop> loops_{1};
  std::map<std::tuple<LoopId, FunctionId, LinkAddr>, LoopId> loop_ids_;
  KeyIndex looped_site_ids_;
};

}  // namespace hpcsample::report
