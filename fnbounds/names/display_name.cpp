#include "fnbounds/names/display_name.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "fnbounds/base/text.hpp"
#include "fnbounds/go_functions.hpp"
#include "fnbounds/names/demangle.hpp"

namespace hpcsample::fnbounds {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

constexpr std::array<std::string_view, 12> kPartSuffixes = {
    "cold",   "constprop", "isra",  "part",        "lto_priv", "localalias",
    "__uniq", "__part",    "clone", "specialized", "llvm",     "argprom"};

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == kNowhere;
}

std::string_view without_part_suffixes(std::string_view name) {
  for (std::size_t dot; (dot = name.rfind('.')) != kNowhere && dot > 0;) {
    const std::string_view suffix = name.substr(dot + 1);
    const bool known =
        std::find(kPartSuffixes.begin(), kPartSuffixes.end(), suffix) != kPartSuffixes.end();
    if (!known && !is_number(suffix)) break;
    name = name.substr(0, dot);
  }
  return name;
}

std::string scoped(std::string_view scope, std::string_view name) {
  return std::string(scope).append("::").append(name);
}

/// `_QMkernFouterPinner`: capitals tag the parts, which are in lower case.
std::optional<std::string> flang_name(std::string_view symbol) {
  std::string name;
  char tag = 0;
  for (const char letter : symbol.substr(2)) {
    if (letter < 'A' || letter > 'Z') {
      name += letter;
      continue;
    }
    if (std::string_view("MSFP").find(letter) == kNowhere) return std::nullopt;
    if (!name.empty() && !name.ends_with("::")) name += "::";
    tag = letter;
  }
  return tag == 'P' ? std::optional(name) : std::nullopt;
}

std::optional<std::string> fortran_name(std::string_view symbol, bool surely_fortran) {
  if (const std::size_t at = symbol.find("_MOD_");
      symbol.starts_with("__") && at != kNowhere && at > 2) {
    return scoped(symbol.substr(2, at - 2), symbol.substr(at + 5));  // GNU
  }
  if (symbol.starts_with("_Q")) return flang_name(symbol);
  if (!symbol.ends_with('_') || symbol.starts_with('_') || symbol == "MAIN__") return std::nullopt;
  symbol.remove_suffix(1);
  if (const std::size_t at = symbol.find("_mp_"); at != kNowhere) {
    return scoped(symbol.substr(0, at), symbol.substr(at + 4));  // Intel
  }
  if (const std::size_t at = symbol.find('$'); at != kNowhere) {
    return scoped(symbol.substr(at + 1), symbol.substr(0, at));  // Cray
  }
  const bool lower_case = std::none_of(symbol.begin(), symbol.end(),
                                       [](char letter) { return letter >= 'A' && letter <= 'Z'; });
  return surely_fortran && lower_case ? std::optional(std::string(symbol)) : std::nullopt;
}

std::string source_name(std::string_view symbol, Languages languages) {
  symbol = without_part_suffixes(symbol);
  return (is_mangled(symbol) ? demangled(symbol) : fortran_name(symbol, languages.fortran))
      .value_or(std::string(symbol));
}

/// `solve._omp_fn.0` from GCC; `.omp_outlined..3` or `solve.omp_outlined` from LLVM.
std::optional<std::string> openmp_region_name(std::string_view symbol, Languages languages) {
  for (const std::string_view marker : {"._omp_fn", ".omp_outlined", "..omp_par", ".DIR.OMP"}) {
    const std::size_t at = symbol.find(marker);
    if (at == kNowhere) continue;
    const auto rest = split(symbol.substr(at + marker.size()), '.');
    const auto number = std::find_if(rest.begin(), rest.end(), is_number);
    return (at == 0 ? "" : source_name(symbol.substr(0, at), languages) + " ") + "[OpenMP region" +
           (number == rest.end() ? "" : " " + std::string(*number)) + "]";
  }
  return std::nullopt;
}

}  // namespace

Languages languages_of(const FunctionTable& functions) {
  const auto has = [&](std::string_view text) { return functions.names().find(text) != kNowhere; };
  return {.go = has_go_runtime(functions),
          .fortran = has("MAIN__") || has("_gfortran_") || has("_QQmain")};
}

std::string display_name(std::string_view symbol, Languages languages) {
  const std::string_view stub = symbol.ends_with("@plt") ? "@plt" : "";
  symbol.remove_suffix(stub.size());
  if (languages.go && !symbol.starts_with("_Z")) {
    if (symbol.ends_with(".abi0")) symbol.remove_suffix(5);
    return std::string(symbol).append(stub);
  }
  std::optional<std::string> region = openmp_region_name(symbol, languages);
  return (region ? std::move(*region) : source_name(symbol, languages)).append(stub);
}

}  // namespace hpcsample::fnbounds
