#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "output/analysis/name_table.hpp"
#include "output/format/bytes.hpp"

namespace hpcsample::report {

/// A NameTable as plain data. Each list is indexed by its ids.
struct NameLists {
  std::vector<std::string> texts;
  std::vector<NamedFunction> functions;
  std::vector<NamedLoop> loops;
  std::vector<SourceSite> sites;

  static NameLists of(const NameTable& names);
};

/// Adds another table's names to one, and then turns that other table's ids into this one's.
class NameImport {
 public:
  /// Throws output::Malformed if the lists refer to what they do not hold.
  NameImport(NameTable& into, NameLists from);

  /// Leaves other enums alone. Throws output::Malformed for an id that the other table lacks.
  template <typename Id>
  void operator()(Id& id) const {
    if constexpr (std::is_same_v<Id, TextId>) id = find(texts_, id);
    if constexpr (std::is_same_v<Id, FunctionId>) id = find(functions_, id);
    if constexpr (std::is_same_v<Id, LoopId>) id = find(loops_, id);
    if constexpr (std::is_same_v<Id, SiteId>) id = find(sites_, id);
  }

 private:
  template <typename Id>
  static Id find(const std::vector<Id>& ids, Id id) {
    if (raw(id) >= ids.size()) throw output::Malformed("it refers to a name that it does not hold");
    return ids[raw(id)];
  }

  std::vector<TextId> texts_;
  std::vector<FunctionId> functions_;
  std::vector<LoopId> loops_ = {LoopId::kNone};
  std::vector<SiteId> sites_;
};

}  // namespace hpcsample::report
