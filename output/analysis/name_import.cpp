#include "output/analysis/name_import.hpp"

#include "output/pack/plain_data.hpp"

namespace hpcsample::report {
namespace {

template <typename Id, typename Item>
void list_names(const NameTable& names, std::size_t count, std::vector<Item>& list) {
  list.reserve(count);
  for (std::uint32_t id = 0; id < count; ++id) list.push_back(names[Id{id}]);
}

}  // namespace

NameLists NameLists::of(const NameTable& names) {
  NameLists lists;
  list_names<TextId>(names, names.text_count(), lists.texts);
  list_names<FunctionId>(names, names.function_count(), lists.functions);
  list_names<LoopId>(names, names.loop_count(), lists.loops);
  list_names<SiteId>(names, names.site_count(), lists.sites);
  return lists;
}

NameImport::NameImport(NameTable& into, NameLists from) {
  for (const std::string& text : from.texts) texts_.push_back(into.add_text(text));
  for (NamedFunction& function : from.functions) {
    output::plain::for_each_enum(function, *this);
    functions_.push_back(into.add_function(function));
  }
  for (std::size_t loop = 1; loop < from.loops.size(); ++loop) {
    output::plain::for_each_enum(from.loops[loop], *this);
    loops_.push_back(into.add_loop(from.loops[loop]));
  }
  for (const SourceSite& site : from.sites) {
    sites_.push_back(into.add_site(find(functions_, site.function), site.inlined,
                                   {find(texts_, site.source.file), site.source.line},
                                   find(loops_, site.loop)));
  }
}

}  // namespace hpcsample::report
