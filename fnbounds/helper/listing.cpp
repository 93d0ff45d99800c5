#include "fnbounds/helper/listing.hpp"

#include <elf.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "fnbounds/base/text.hpp"
#include "fnbounds/function_finder.hpp"

namespace hpcsample::fnbounds {
namespace {

using Labels = std::map<std::uint64_t, std::vector<std::string>>;

std::string hex_address(std::uint64_t value) {
  char digits[16];
  return "0x" + std::string(digits, std::to_chars(digits, digits + sizeof digits, value, 16).ptr);
}

Labels label_addresses(const ElfFile& file, const FunctionTable& functions) {
  Labels labels;
  for (const Symbol& symbol : code_symbols(file)) {
    const auto function = functions.find(symbol.address);
    if (!function || function->start != symbol.address) continue;
    std::vector<std::string>& names = labels[raw(symbol.address)];
    std::string name = printable(symbol.name);
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      names.push_back(std::move(name));
    }
  }
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const Function function = functions.at(i);
    std::vector<std::string>& names = labels[raw(function.start)];
    if (!names.empty()) continue;
    names.push_back(function.name.empty() ? "stripped_" + hex_address(raw(function.start))
                                          : printable(function.name));
  }
  for (const ElfSection& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) == 0) continue;
    const std::string name = printable(section.name) + " section";
    labels[section.address].push_back("start " + name);
    labels[section.address + section.size].push_back("end " + name);
  }
  if (file.sections().empty() && functions.size() != 0) {
    labels[raw(functions.at(functions.size() - 1).end)].emplace_back("end .text section");
  }
  return labels;
}

std::uint64_t reference_offset(const ElfFile& file) {
  for (const Segment& segment : file.segments()) {
    if (segment.executable()) return segment.address;
  }
  return 0;
}

}  // namespace

std::string list_bounds(const ElfFile& file, const FunctionTable& functions, ListingStyle style) {
  const Labels labels = label_addresses(file, functions);
  const std::string count = std::to_string(labels.size());
  const std::string offset = hex_address(reference_offset(file));
  const std::string relocatable = file.relocatable() ? "1" : "0";
  std::string out;
  if (style == ListingStyle::kCSource) {
    out = "unsigned long hpcrun_nm_addrs[] = {\n";
    for (const auto& label : labels) out.append("  ").append(hex_address(label.first)) += ",\n";
    return out + "};\nunsigned long hpcrun_nm_addrs_len = " + count +
           ";\nunsigned long hpcrun_reference_offset = " + offset +
           ";\nint hpcrun_is_relocatable = " + relocatable + ";\n";
  }
  for (const auto& [address, names] : labels) {
    out += hex_address(address);
    for (const std::string& name : names) out.append(&name == names.data() ? "    " : ", ") += name;
    out += '\n';
  }
  return out + "num symbols = " + count + ", reference offset = " + offset +
         ", relocatable = " + relocatable + "\n";
}

}  // namespace hpcsample::fnbounds
