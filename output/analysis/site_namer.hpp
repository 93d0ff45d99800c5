#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "output/analysis/key_index.hpp"
#include "output/analysis/loop_namer.hpp"
#include "output/analysis/name_table.hpp"
#include "output/format/profile.hpp"
#include "output/names/resolver.hpp"

namespace hpcsample::report {

/// Where a node's sites lie in a SiteNamer.
struct SiteRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

/// Turns the nodes of profiles into sites. It asks the resolver once for each address of a run.
class SiteNamer {
 public:
  SiteNamer(output::NameResolver& resolver, NameTable& names);

  /// Both must live until the next call.
  void begin_profile(const std::string& directory, const output::Profile& profile);

  /// For each node the real function, then those inlined into it; none if reports do not show it.
  void name(const std::vector<output::ProfileNode>& nodes, std::vector<SiteRange>& ranges);
  [[nodiscard]] std::span<const SiteId> sites(SiteRange range) const {
    return std::span(sites_).subspan(range.first, range.count);
  }
  [[nodiscard]] std::span<const FunctionId> functions(SiteRange range) const {
    return std::span(functions_).subspan(range.first, range.count);
  }
  /// A frame that is nothing but a name.
  SiteRange add_placeholder(std::string_view name);

 private:
  struct Module {
    output::ModuleNames* names = nullptr;
    TextId label{};
    bool holds_libc = false;
    KeyIndex range_by_address;
  };

  std::uint32_t range_index(const output::ProfileNode& node);
  Module& module_at(std::size_t index);
  SiteRange resolve(const Module& module, LinkAddr address);

  output::NameResolver& resolver_;
  NameTable& names_;
  LoopNamer loops_{names_, resolver_.notify()};
  std::vector<SiteId> sites_;
  std::vector<FunctionId> functions_;  ///< Those of `sites_`, kept close for the hot loops.
  std::vector<SiteRange> ranges_;
  std::unordered_map<const output::ModuleNames*, Module> modules_;

  const std::string* directory_ = nullptr;
  std::vector<output::ModuleEntry> load_map_;  ///< Most profiles have the one of the last.
  std::vector<Module*> loaded_;                ///< By index into it; null until it is needed.
};

}  // namespace hpcsample::report
