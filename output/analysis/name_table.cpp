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
  const TextId plain = function.plain_name != TextId::kEmpty ? function.plain_name : function.name;
  const std::uint32_t name =
      name_ids_.find_or_add(pair_key(raw(plain), raw(function.module)), functions_.size()).first;
  const auto [number, added] = function_ids_.find_or_add(
      pair_key(name, line_number(function.defined_at)), functions_.size());
  if (added) functions_.emplace_back(function).plain_name = plain;
  if (function.unreadable) functions_[number].unreadable = true;
  return FunctionId{number};
}

SiteId NameTable::add_site(FunctionId function, bool inlined, SourceLine source, LoopId loop) {
  const SiteId whole = find_or_add({function, {}, inlined, static_cast<SiteId>(sites_.size())});
  const SiteId line = source.line == 0 ? whole : find_or_add({function, source, inlined, whole});
  if (loop == LoopId::kNone) return line;
  const auto [number, added] =
      looped_site_ids_.find_or_add(pair_key(raw(line), raw(loop)), sites_.size());
  if (added) sites_.push_back({function, sites_[raw(line)].source, inlined, whole, loop});
  return SiteId{number};
}

LoopId NameTable::add_loop(const NamedLoop& loop) {
  const auto [entry, added] = loop_ids_.try_emplace({loop.parent, loop.function, loop.header},
                                                    static_cast<LoopId>(loops_.size()));
  if (added) loops_.push_back(loop);
  return entry->second;
}

SiteId NameTable::add_placeholder(std::string_view name) {
  NamedFunction function{.name = add_text(name)};
  if (name == kNotSampled) function.role.activity = ActivityKind::kNotSampled;
  return add_site(add_function(function), false);
}

std::uint32_t NameTable::line_number(SourceLine source) {
  const auto [number, added] =
      line_ids_.find_or_add(pair_key(raw(source.file), source.line), line_count_);
  if (added) ++line_count_;
  return number;
}

SiteId NameTable::find_or_add(SourceSite site) {
  const std::uint32_t line = line_number(site.source);
  const auto [number, added] = site_ids_.find_or_add(
      pair_key(raw(site.function), 2 * line + (site.inlined ? 1 : 0)), sites_.size());
  if (added) sites_.push_back(site);
  return SiteId{number};
}

}  // namespace hpcsample::report
