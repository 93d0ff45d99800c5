#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "fnbounds/base/error.hpp"
#include "output/format/profile.hpp"
#include "output/loops/saved_loops.hpp"
#include "output/names/resolver.hpp"

namespace hpcsample::output {

/// The loops around sampled addresses: those that the measurement kept, or else those in the binary
/// if it is still the build that ran. Not thread-safe.
class LoopSource {
 public:
  struct Module;

  /// `notify` hears of a damaged file. It may be empty.
  explicit LoopSource(Notify notify = {});
  ~LoopSource();

  /// Opens nothing. Equal arguments give the same object.
  Module& module(const std::string& directory, const ModuleEntry& entry);
  /// Those of the function that holds `address`; null if they cannot be known. They stay valid.
  const fnbounds::FunctionLoops* around(Module& module, LinkAddr address);

 private:
  void read_saved(Module& module) const;
  bool open_binary(Module& module);

  Notify notify_;
  std::map<std::tuple<std::string, std::string, std::string>, std::unique_ptr<Module>> modules_;
  std::deque<Module*> open_;
};

/// Where a loop is in the source: the first line among its branches in the least deeply inlined
/// function that has one. The last frame is that function's.
const SourceLocation& locate_loop(const fnbounds::MachineLoop& loop, ModuleNames& names);

}  // namespace hpcsample::output
