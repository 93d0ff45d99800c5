#include "output/analysis/name_table.hpp"

#include "fnbounds/base/text.hpp"

namespace hpcsample::report {

NameTable::NameTable() { add_text(""); }

TextId NameTable::add_text(std::string_view bytes) {
  const auto [entry, added] =
      text_ids_.try_emplace(printable(bytes), static_cast<TextId>(texts_.size()));
  if (added) texts_.push_back(&entry->first);
  return entry->second;
}

FunctionId NameTable::add_function(const NamedFunction& function) {
  const auto [number, added] = function_ids_.find_or_add(
      pair_key(raw(function.name), raw(function.module)), functions_.size());
  if (added) functions_.push_back(function);
  return FunctionId{number};
}

SiteId NameTable::add_site(FunctionId function, bool inlined, SourceLine source) {
  const SiteId whole = find_or_add({function, {}, inlined, static_cast<SiteId>(sites_.size())});
  return source.line == 0 ? whole : find_or_add({function, source, inlined, whole});
}

SiteId NameTable::add_placeholder(std::string_view name) {
  NamedFunction function{.name = add_text(name)};
  if (name == kNotSampled) function.role.activity = ActivityKind::kNotSampled;
  return add_site(add_function(function), false);
}

SiteId NameTable::find_or_add(SourceSite site) {
  const auto [line, is_new_line] =
      line_ids_.find_or_add(pair_key(raw(site.source.file), site.source.line), line_count_);
  if (is_new_line) ++line_count_;
  const auto [number, added] = site_ids_.find_or_add(
      pair_key(raw(site.function), 2 * line + (site.inlined ? 1 : 0)), sites_.size());
  if (added) sites_.push_back(site);
  return SiteId{number};
}

}  // namespace hpcsample::report
