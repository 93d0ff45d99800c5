#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "output/names/resolver.hpp"

/// A merged file keeps the name of every address as it was resolved for the merge. So it needs
/// neither the binaries nor the debug packages of the machine that made it.
namespace hpcsample::output {

inline constexpr const char* kKeptNamesFile = "merged/names";

/// By a module's path, build id and saved name. The texts belong to someone else.
using KeptNames = std::map<std::array<std::string, 3>, std::map<LinkAddr, SourceLocation>>;

std::string encode_kept_names(const KeptNames& names);
/// The result points into `bytes`. It is empty if they are of another version. Throws Malformed.
KeptNames decode_kept_names(std::string_view bytes);
std::string join_kept_names(const std::vector<std::string>& parts);

/// Such a name depends on NameOptions::region_lines.
inline bool names_openmp_region(std::string_view function) {
  return function.find("[OpenMP region") != std::string_view::npos;
}

}  // namespace hpcsample::output
