#include "fnbounds/names/cpp_names.hpp"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "fnbounds/names/demangle.hpp"
#include "fnbounds/names/display_name.hpp"

namespace hpcsample::fnbounds {
namespace {

// Types can name each other in a circle, or double the text with each level.
constexpr std::size_t kMaxTypeDepth = 128;
constexpr std::size_t kMaxTypesInAName = 10'000;
constexpr std::size_t kMaxSpelledBytes = 64 << 10;

constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kGccSpellings = {{
    {"long int", "long"},
    {"long unsigned int", "unsigned long"},
    {"long long int", "long long"},
    {"long long unsigned int", "unsigned long long"},
    {"short int", "short"},
    {"short unsigned int", "unsigned short"},
    {"__int128 unsigned", "unsigned __int128"},
    {"complex float", "float _Complex"},
    {"complex double", "double _Complex"},
}};

bool is_class(Dwarf_Die die) {
  const int tag = dwarf_tag(&die);
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

bool has_tag(std::optional<Dwarf_Die> die, int tag) { return die && dwarf_tag(&*die) == tag; }

bool is_unnamed_type(Dwarf_Die die) {
  if (!is_class(die) && dwarf_tag(&die) != DW_TAG_enumeration_type) return false;
  const std::string_view name = text_attribute(die, DW_AT_name);
  return name.empty() || name.starts_with('<');
}

/// The call operator, if `type` is that of a lambda.
std::optional<Dwarf_Die> lambda_body(Dwarf_Die type) {
  if (!is_class(type) || !is_unnamed_type(type)) return std::nullopt;
  for (const Dwarf_Die& member : children_of(type)) {
    if (text_attribute(member, DW_AT_name).starts_with("operator()")) return member;
  }
  return std::nullopt;
}

/// The children with one of `tags`, also those that stand in a child with the tag `group`.
void collect_children(Dwarf_Die die, std::initializer_list<int> tags, int group,
                      std::vector<Dwarf_Die>& into, std::size_t depth = 0) {
  for (Dwarf_Die child : children_of(die)) {
    const int tag = dwarf_tag(&child);
    if (std::find(tags.begin(), tags.end(), tag) != tags.end()) into.push_back(child);
    if (tag == group && depth < kMaxScopeDepth) {
      collect_children(child, tags, group, into, depth + 1);
    }
  }
}

/// Splits "a, b<c, d>" at its outer commas.
std::vector<std::string_view> split_arguments(std::string_view list) {
  std::vector<std::string_view> arguments;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= list.size() && !list.empty(); ++at) {
    const char letter = at < list.size() ? list[at] : ',';
    if (letter == '<' || letter == '(' || letter == '{') ++depth;
    if (letter == '>' || letter == ')' || letter == '}') --depth;
    if (letter != ',' || depth != 0) continue;
    arguments.push_back(list.substr(start, at - start));
    start = std::min(list.find_first_not_of(' ', at + 1), list.size());
  }
  return arguments;
}

/// Where the template arguments at the end of `name` open. `operator<=>` and the like have none.
std::size_t template_bracket(std::string_view name) {
  if (!name.ends_with('>') || name.ends_with("operator<=>")) return std::string_view::npos;
  int depth = 0;
  for (std::size_t at = name.size(); at-- > 1;) {
    if (name[at] == '>') ++depth;
    if (name[at] == '<' && --depth == 0) return at;
  }
  return std::string_view::npos;
}

bool is_const_method(Dwarf_Die function) {
  std::vector<Dwarf_Die> parameters;
  collect_children(function, {DW_TAG_formal_parameter}, 0, parameters);
  if (parameters.empty() || !flag_attribute(parameters.front(), DW_AT_artificial)) return false;
  std::optional<Dwarf_Die> self = entry_attribute(parameters.front(), DW_AT_type);
  if (self && has_tag(self, DW_TAG_const_type)) self = entry_attribute(*self, DW_AT_type);
  return self && has_tag(entry_attribute(*self, DW_AT_type), DW_TAG_const_type);
}

/// A parameter's own `const` is no part of its function's type.
std::optional<Dwarf_Die> parameter_type(Dwarf_Die parameter) {
  std::optional<Dwarf_Die> type = entry_attribute(parameter, DW_AT_type);
  for (std::size_t depth = 0; type && depth < kMaxTypeDepth; ++depth) {
    const int tag = dwarf_tag(&*type);
    const std::optional<Dwarf_Die> inner = entry_attribute(*type, DW_AT_type);
    const bool is_alias = tag == DW_TAG_typedef && inner && !is_unnamed_type(*inner);
    if (!is_alias && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type) break;
    type = inner;
  }
  return type;
}

std::string array_bounds(Dwarf_Die array) {
  std::string bounds;
  for (const Dwarf_Die& range : children_of(array)) {
    auto count = number_attribute(range, DW_AT_count);
    if (const auto last = number_attribute(range, DW_AT_upper_bound)) count = *last + 1;
    bounds.append("[").append(count ? std::to_string(*count) : "").append("]");
  }
  return bounds;
}

}  // namespace

const std::string& CppNames::remembered(Dwarf_Die die, const std::function<std::string()>& spell) {
  // Meanwhile the bare name stands in, for whatever refers back to this entry.
  const auto [entry, added] = known_.try_emplace(die.addr, text_attribute(die, DW_AT_name));
  std::string& name = entry->second;
  if (!added || depth_ >= kMaxTypeDepth) return name;
  if (depth_++ == 0) steps_left_ = kMaxTypesInAName;
  std::string spelled = spell();
  --depth_;
  if (spelled.size() <= kMaxSpelledBytes) name = std::move(spelled);
  return name;
}

const std::string& CppNames::function_name(Dwarf_Die function) {
  return remembered(declaration_of(function), [&] { return spell_function(function); });
}

std::optional<Dwarf_Die> CppNames::closure_of(Dwarf_Die function) {
  const auto owner = parents_.parent_of(declaration_of(function));
  return owner && lambda_body(*owner) ? owner : std::nullopt;
}

std::string CppNames::spell_function(Dwarf_Die function) {
  const std::string_view symbol = text_attribute(function, DW_AT_linkage_name);
  if (is_mangled(symbol)) {
    if (std::string name = display_name(symbol); !is_mangled(name)) return name;
  }
  const Dwarf_Die declaration = declaration_of(function);
  const std::string_view name = text_attribute(function, DW_AT_name);
  const auto owner = parents_.parent_of(declaration);
  const bool is_template = template_bracket(name) != std::string_view::npos;
  const bool has_c_linkage = !is_mangled(symbol) && flag_attribute(function, DW_AT_external) &&
                             !is_template && !name.starts_with("operator") &&
                             !(owner && is_class(*owner));
  // The functions that the compiler made up are named as their symbols are.
  const bool is_made_up = !is_template && name.find('.') != std::string_view::npos;
  if (has_c_linkage || is_made_up || name.starts_with("_GLOBAL_")) return display_name(name);
  // With -fdebug-types-section, GCC leaves the parameters out of a method's declaration.
  const Dwarf_Die signature = children_of(declaration).empty() ? function : declaration;
  return scope_of(declaration) + with_template_arguments(declaration) + parameters_of(signature) +
         (is_const_method(signature) ? " const" : "");
}

std::string CppNames::scope_of(Dwarf_Die die) {
  std::optional<Dwarf_Die> scope = parents_.parent_of(die);
  while (scope && has_tag(scope, DW_TAG_lexical_block)) scope = parents_.parent_of(*scope);
  if (!scope) return {};
  if (is_class(*scope)) return qualified_type(*scope) + "::";
  if (has_tag(scope, DW_TAG_subprogram)) return function_name(*scope) + "::";
  if (!has_tag(scope, DW_TAG_namespace)) return {};
  const std::string_view name = text_attribute(*scope, DW_AT_name);
  return scope_of(*scope).append(name.empty() ? "(anonymous namespace)" : name).append("::");
}

/// The name has them too, but there all lambdas of one signature look alike.
std::string CppNames::with_template_arguments(Dwarf_Die die) {
  const std::string_view name = text_attribute(die, DW_AT_name);
  const std::size_t open = template_bracket(name);
  if (open == std::string_view::npos) return std::string(name);
  const auto written = split_arguments(name.substr(open + 1, name.size() - open - 2));
  std::vector<Dwarf_Die> parameters;
  collect_children(die,
                   {DW_TAG_template_type_parameter, DW_TAG_template_value_parameter,
                    DW_TAG_GNU_template_template_param},
                   DW_TAG_GNU_template_parameter_pack, parameters);
  if (parameters.size() != written.size()) return std::string(name);
  std::string text(name.substr(0, open + 1));
  for (std::size_t index = 0; index < written.size() && text.size() <= kMaxSpelledBytes; ++index) {
    if (index > 0) text += ", ";
    text += has_tag(parameters[index], DW_TAG_template_type_parameter)
                ? type_name(entry_attribute(parameters[index], DW_AT_type))
                : std::string(written[index]);
  }
  return text + (text.ends_with('>') ? " >" : ">");
}

std::string CppNames::parameters_of(Dwarf_Die function) {
  std::vector<Dwarf_Die> parameters;
  collect_children(function, {DW_TAG_formal_parameter, DW_TAG_unspecified_parameters},
                   DW_TAG_GNU_formal_parameter_pack, parameters);
  std::string text = "(";
  for (const Dwarf_Die& parameter : parameters) {
    if (flag_attribute(parameter, DW_AT_artificial) || text.size() > kMaxSpelledBytes) continue;
    if (text.size() > 1) text += ", ";
    text +=
        has_tag(parameter, DW_TAG_formal_parameter) ? type_name(parameter_type(parameter)) : "...";
  }
  return text + ")";
}

std::string CppNames::type_name(std::optional<Dwarf_Die> type, const std::string& declarator) {
  if (!type) return "void" + declarator;
  if (steps_left_ == 0 || depth_ >= kMaxTypeDepth) return "?";
  --steps_left_;
  ++depth_;
  const auto leave = [&](std::string name) {
    --depth_;
    return name;
  };
  const std::optional<Dwarf_Die> inner = entry_attribute(*type, DW_AT_type);
  const std::string bracketed = declarator.empty() ? " " : " (" + declarator + ")";
  switch (dwarf_tag(&*type)) {
    case DW_TAG_pointer_type:
      return leave(type_name(inner, "*" + declarator));
    case DW_TAG_reference_type:
      return leave(type_name(inner, "&" + declarator));
    case DW_TAG_rvalue_reference_type:
      return leave(type_name(inner, "&&" + declarator));
    case DW_TAG_const_type:
      return leave(
          type_name(inner, declarator.starts_with(" const") ? declarator : " const" + declarator));
    case DW_TAG_volatile_type:
      return leave(type_name(inner, " volatile" + declarator));
    case DW_TAG_restrict_type:
      return leave(type_name(inner, declarator));
    case DW_TAG_ptr_to_member_type:
      return leave(type_name(inner, " " + type_name(entry_attribute(*type, DW_AT_containing_type)) +
                                        "::*" + declarator));
    case DW_TAG_subroutine_type:
      return leave(type_name(inner) + bracketed + parameters_of(*type));
    case DW_TAG_array_type:
      return leave(type_name(inner) + bracketed + (declarator.empty() ? "" : " ") +
                   array_bounds(*type));
    case DW_TAG_typedef:
      if (!inner || !is_unnamed_type(*inner) || lambda_body(*inner)) {
        return leave(type_name(inner, declarator));
      }
      [[fallthrough]];
    default:
      return leave(qualified_type(*type) + declarator);
  }
}

const std::string& CppNames::qualified_type(Dwarf_Die type) {
  // With -fdebug-types-section, the whole description is in a unit of its own.
  type = entry_attribute(type, DW_AT_signature).value_or(type);
  return remembered(type, [&] {
    if (dwarf_tag(&type) != DW_TAG_base_type) {
      return scope_of(declaration_of(type)) +
             (is_unnamed_type(type) ? unnamed_type(type) : with_template_arguments(type));
    }
    const std::string_view name = text_attribute(type, DW_AT_name);
    const auto* other = std::find_if(kGccSpellings.begin(), kGccSpellings.end(),
                                     [&](const auto& pair) { return pair.first == name; });
    return std::string(other != kGccSpellings.end() ? other->second : name);
  });
}

/// Numbered in the order of the source, so that an edit elsewhere in the file changes no name.
std::string CppNames::unnamed_type(Dwarf_Die type) {
  const auto place = [](Dwarf_Die die) {
    return std::tuple(number_attribute(die, DW_AT_decl_line).value_or(0),
                      number_attribute(die, DW_AT_decl_column).value_or(0), die.addr);
  };
  std::optional<Dwarf_Die> scope = parents_.parent_of(type);
  while (scope && has_tag(scope, DW_TAG_lexical_block)) scope = parents_.parent_of(*scope);
  std::vector<Dwarf_Die> siblings;
  if (scope) {
    collect_children(*scope, {DW_TAG_class_type, DW_TAG_structure_type, DW_TAG_union_type},
                     DW_TAG_lexical_block, siblings);
  }
  const std::optional<Dwarf_Die> body = lambda_body(type);
  const auto earlier = std::count_if(siblings.begin(), siblings.end(), [&](Dwarf_Die other) {
    return is_unnamed_type(other) && place(other) < place(type) &&
           lambda_body(other).has_value() == body.has_value();
  });
  return (body ? "{lambda" + parameters_of(*body) : "{unnamed type") + "#" +
         std::to_string(earlier + 1) + "}";
}

}  // namespace hpcsample::fnbounds
