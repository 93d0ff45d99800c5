#include "output/analysis/frame_namer.hpp"

#include <algorithm>

#include "fnbounds/base/text.hpp"

namespace hpcsample::report {

FrameNamer::FrameNamer(output::NameResolver& resolver, NameTable& names)
    : resolver_(resolver),
      names_(names),
      partial_(add_placeholder(kPartialPaths)),
      unknown_(add_placeholder("<unknown code>")) {}

void FrameNamer::begin_profile(const std::string& directory, const output::Profile& profile) {
  if (&directory == directory_ && profile.modules == load_map_) return;
  directory_ = &directory;
  load_map_ = profile.modules;
  loaded_.assign(load_map_.size(), nullptr);
}

SiteRange FrameNamer::name(const output::ProfileNode& node) {
  if (node.kind == output::NodeKind::kPartial) return partial_;
  if (node.kind == output::NodeKind::kUnknown) return unknown_;
  if (node.kind != output::NodeKind::kFrame) return {};
  Module& module = module_at(node.module);
  const auto [index, added] =
      module.range_by_address.find_or_add(raw(node.address), ranges_.size());
  if (added) ranges_.push_back(resolve(module, node.address));
  return ranges_[index];
}

SiteRange FrameNamer::add_placeholder(std::string_view name) {
  sites_.push_back(names_.add_placeholder(name));
  return {static_cast<std::uint32_t>(sites_.size() - 1), 1};
}

FrameNamer::Module& FrameNamer::module_at(std::size_t index) {
  if (loaded_[index] != nullptr) return *loaded_[index];
  output::ModuleNames& found = resolver_.module(*directory_, load_map_[index]);
  Module& module = modules_[&found];
  if (module.names == nullptr) {
    module.names = &found;
    module.label = names_.add_text(found.label());
    module.holds_libc = std::none_of(
        load_map_.begin(), load_map_.end(),
        [](const output::ModuleEntry& entry) { return is_c_library(base_name(entry.path)); });
  }
  loaded_[index] = &module;
  return module;
}

SiteRange FrameNamer::resolve(const Module& module, LinkAddr address) {
  SiteRange range{static_cast<std::uint32_t>(sites_.size()), 0};
  for (const output::SourceFrame& frame : module.names->resolve(address).frames) {
    const SourceLine source =
        frame.file.empty() ? SourceLine{} : SourceLine{names_.add_text(frame.file), frame.line};
    const FunctionId function = names_.add_function(
        {.name = names_.add_text(frame.function),
         .module = module.label,
         .file = source.file,
         .role = role_of(frame.function, names_[module.label], module.holds_libc)});
    sites_.push_back(names_.add_site(function, range.count > 0, source));
    ++range.count;
  }
  return range;
}

}  // namespace hpcsample::report
