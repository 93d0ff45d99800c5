#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/base/address.hpp"
#include "fnbounds/base/error.hpp"

namespace hpcsample::output {

/// Whether a module of hpcrun's is one of those that it keeps in `gpubins/`.
bool is_gpu_binary(std::string_view module);

/// What HPCToolkit's `hpcstruct` wrote about one module.
class Structure {
 public:
  struct Frame {
    std::string function;
    std::string file;
    std::uint32_t line = 0;
    std::string defined_in;  ///< The function's file, if another one has the same name.
    std::uint32_t defined_at = 0;
  };

  /// From `directory`/structs. Nothing if there is no file for this module that can be read.
  /// `notify`, which may be empty, hears of one that is damaged.
  static std::optional<Structure> load(const std::string& directory, const std::string& module,
                                       const Notify& notify = {});
  /// Nothing unless `xml` describes `module`. Throws Error if it is damaged.
  static std::optional<Structure> parse(std::string_view xml, const std::string& module);

  /// The real function, then those inlined into it; empty if no statement covers the address.
  [[nodiscard]] std::vector<Frame> locate(LinkAddr address) const;
  /// Where the function begins whose own statement covers the address; 0 if there is none.
  [[nodiscard]] std::uint32_t first_line(LinkAddr address) const;

 private:
  class Parser;

  /// A function or an inlined call of one.
  struct Scope {
    std::string function;
    std::optional<std::size_t> caller;
    std::size_t call_file = 0;
    std::uint32_t call_line = 0;
    std::size_t file = 0;
    std::uint32_t line = 0;
    bool has_namesake = false;  ///< A function of this name is defined in another place too.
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
