#include "output/analysis/site_namer.hpp"

#include <algorithm>

#include "fnbounds/base/text.hpp"

namespace hpcsample::report {

namespace {

enum FixedRange : std::uint8_t { kHiddenRange, kPartialRange, kUnknownRange };

}  // namespace

SiteNamer::SiteNamer(output::NameResolver& resolver, NameTable& names)
    : resolver_(resolver), names_(names) {
  ranges_ = {{}, add_placeholder(kPartialPaths), add_placeholder("<unknown code>")};
}

void SiteNamer::begin_profile(const std::string& directory, const output::Profile& profile) {
  if (&directory == directory_ && profile.modules == load_map_) return;
  directory_ = &directory;
  load_map_ = profile.modules;
  loaded_.assign(load_map_.size(), nullptr);
}

void SiteNamer::name(const std::vector<output::ProfileNode>& nodes,
                     std::vector<SiteRange>& ranges) {
  // Each pass's cache misses overlap, where one loop would meet them in turn.
  constexpr std::size_t kAhead = 12;
  ranges.resize(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (index + kAhead < nodes.size() && nodes[index + kAhead].kind == output::NodeKind::kFrame) {
      const output::ProfileNode& later = nodes[index + kAhead];
      module_at(later.module).range_by_address.prefetch(raw(later.address));
    }
    ranges[index].first = range_index(nodes[index]);
  }
  for (SiteRange& range : ranges) {
    range = ranges_[range.first];
    __builtin_prefetch(&sites_[range.first]);
    __builtin_prefetch(&functions_[range.first]);
  }
}

std::uint32_t SiteNamer::range_index(const output::ProfileNode& node) {
  if (node.kind == output::NodeKind::kPartial) return kPartialRange;
  if (node.kind == output::NodeKind::kUnknown) return kUnknownRange;
  if (node.kind != output::NodeKind::kFrame) return kHiddenRange;
  Module& module = module_at(node.module);
  const auto [index, added] =
      module.range_by_address.find_or_add(raw(node.address), ranges_.size());
  if (added) ranges_.push_back(resolve(module, node.address));
  return index;
}

SiteRange SiteNamer::add_placeholder(std::string_view name) {
  sites_.push_back(names_.add_placeholder(name));
  functions_.push_back(names_[sites_.back()].function);
  return {static_cast<std::uint32_t>(sites_.size() - 1), 1};
}

SiteNamer::Module& SiteNamer::module_at(std::size_t index) {
  if (loaded_[index] != nullptr) return *loaded_[index];
  output::ModuleNames& found = resolver_.module(*directory_, load_map_[index]);
  Module& module = modules_[&found];
  if (module.names == nullptr) {
    module.names = &found;
    loops_.add_module(found, *directory_, load_map_[index]);
    module.label = names_.add_text(found.label());
    module.holds_libc = std::none_of(
        load_map_.begin(), load_map_.end(),
        [](const output::ModuleEntry& entry) { return is_c_library(base_name(entry.path)); });
  }
  loaded_[index] = &module;
  return module;
}

SiteRange SiteNamer::resolve(const Module& module, LinkAddr address) {
  SiteRange range{static_cast<std::uint32_t>(sites_.size()), 0};
  const output::SourceLocation& location = module.names->resolve(address);
  for (const output::SourceFrame& frame : location.frames) {
    const SourceLine source =
        frame.file.empty() ? SourceLine{} : SourceLine{names_.add_text(frame.file), frame.line};
    const FunctionId function = names_.add_function(
        {.name = names_.add_text(frame.function),
         .module = module.label,
         .file = source.file,
         .role = role_of(frame.function, names_[module.label], module.holds_libc),
         .defined_at = {names_.add_text(frame.defined_in), frame.defined_at},
         .unreadable = location.unreadable});
    sites_.push_back(names_.add_site(function, range.count > 0, source));
    functions_.push_back(function);
    ++range.count;
  }
  const SourceSite last = names_[sites_.back()];
  sites_.back() = names_.add_site(last.function, last.inlined, last.source,
                                  loops_.loop_at(*module.names, address, functions(range)));
  return range;
}

}  // namespace hpcsample::report
