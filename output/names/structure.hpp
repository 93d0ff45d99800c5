#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fnbounds/base/address.hpp"

namespace hpcsample::output {

/// What HPCToolkit's `hpcstruct` wrote about one module.
class Structure {
 public:
  struct Frame {
    std::string function;
    std::string file;
    std::uint32_t line = 0;
  };

  /// From `directory`/structs. Nothing if there is no file for this module that can be read.
  static std::optional<Structure> load(const std::string& directory, const std::string& module);
  /// Nothing unless `xml` describes `module`.
  static std::optional<Structure> parse(std::string_view xml, const std::string& module);

  /// The real function, then those inlined into it; empty if no statement covers the address.
  [[nodiscard]] std::vector<Frame> locate(LinkAddr address) const;

 private:
  class Parser;

  /// A function or an inlined call of one.
  struct Scope {
    std::string function;
    std::optional<std::size_t> caller;
    std::size_t call_file = 0;
    std::uint32_t call_line = 0;
  };
  struct Statement {
    std::uint64_t end = 0;
    std::size_t scope = 0;
    std::size_t file = 0;
    std::uint32_t line = 0;
  };

  std::vector<std::string> files_{""};
  std::vector<Scope> scopes_;
  std::map<std::uint64_t, Statement> statements_;  // By start.
};

}  // namespace hpcsample::output
