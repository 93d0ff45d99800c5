#include "fnbounds/names/dwarf_entries.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "fnbounds/base/text.hpp"

namespace hpcsample::fnbounds {

std::string_view text_attribute(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

bool flag_attribute(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  bool flag = false;
  return dwarf_formflag(dwarf_attr_integrate(&die, name, &attribute), &flag) == 0 && flag;
}

std::optional<Dwarf_Die> entry_attribute(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Die entry;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, name, &attribute), &entry) == nullptr) {
    return std::nullopt;
  }
  return entry;
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&die, name, &attribute), &number) != 0) return std::nullopt;
  return number;
}

Dwarf_Die declaration_of(Dwarf_Die die) {
  constexpr int kLongestChain = 16;
  for (int step = 0; step < kLongestChain; ++step) {
    Dwarf_Attribute link;
    Dwarf_Die earlier;
    if ((dwarf_attr(&die, DW_AT_abstract_origin, &link) == nullptr &&
         dwarf_attr(&die, DW_AT_specification, &link) == nullptr) ||
        dwarf_formref_die(&link, &earlier) == nullptr) {
      break;
    }
    die = earlier;
  }
  return die;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die die) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&die, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

std::string source_path(Dwarf_Die unit, std::size_t file) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  const char* name = dwarf_filesrc(files, file, nullptr, nullptr);
  // Before DWARF 5, file 0 stands for none, and libdw has this name for it.
  if (name == nullptr || std::string_view(name) == "???") return {};
  const std::filesystem::path directory = text_attribute(unit, DW_AT_comp_dir);
  return (directory.is_absolute() ? directory / name : name).lexically_normal();
}

std::string declaring_file(Dwarf_Die die) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  std::uint8_t type = 0;
  Dwarf_Die unit;
  Dwarf_Die skeleton{};
  // After link-time optimisation the attribute is in another unit, which has its own files.
  if (dwarf_formudata(dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute), &file) != 0 ||
      dwarf_cu_info(attribute.cu, nullptr, &type, &unit, &skeleton, nullptr, nullptr, nullptr) !=
          0) {
    return {};
  }
  return source_path(type == DW_UT_split_compile && skeleton.addr != nullptr ? skeleton : unit,
                     file);
}

std::string why_split_unit_is_missing(Dwarf_Die skeleton, const std::string& path) {
  std::string_view name = text_attribute(skeleton, DW_AT_dwo_name);
  if (name.empty()) name = text_attribute(skeleton, DW_AT_GNU_dwo_name);
  const std::string file = std::filesystem::path(text_attribute(skeleton, DW_AT_comp_dir)) / name;
  const auto exists = [](const std::string& each) { return ::access(each.c_str(), F_OK) == 0; };
  const std::string library = std::string("elfutils ") + dwfl_version(nullptr);
  if (exists(path + ".dwp")) {
    return "its inlined calls are in " + printable(path) + ".dwp, in which " + library +
           " does not find them. Reading such a package takes elfutils 0.191 or later";
  }
  return "its inlined calls are in " + printable(file) +
         (exists(file) ? ", which is of another build, or compressed in a way that " + library +
                             " cannot read"
                       : ", which is missing");
}

std::optional<Dwarf_Die> ParentFinder::parent_of(Dwarf_Die die) {
  Dwarf_Die scope;
  if (dwarf_diecu(&die, &scope, nullptr, nullptr) == nullptr) return std::nullopt;
  // An entry lies after its parent, and before its parent's next sibling.
  for (std::size_t depth = 0; depth < kMaxScopeDepth; ++depth) {
    const auto [known, added] = children_.try_emplace(scope.addr);
    if (added) known->second = children_of(scope);
    const std::vector<Dwarf_Die>& children = known->second;
    const auto after =
        std::partition_point(children.begin(), children.end(),
                             [&](const Dwarf_Die& child) { return child.addr <= die.addr; });
    if (after == children.begin()) break;
    if (std::prev(after)->addr == die.addr) return scope;
    scope = *std::prev(after);
  }
  return std::nullopt;
}

}  // namespace hpcsample::fnbounds
