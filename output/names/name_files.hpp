#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/module_description.hpp"
#include "output/format/profile.hpp"
#include "output/names/packed_names.hpp"

namespace hpcsample::output {

struct SavingLimits {
  std::uint64_t dwarf_per_module = std::uint64_t{256} << 20;
  std::uint64_t dwarf_per_run = std::uint64_t{512} << 20;
};

/// Writes the files that keep modules' names. The first rank to claim a module saves it for all. It
/// copies DWARF and never parses it. For one thread at a time.
class NameFiles {
 public:
  NameFiles(UniqueFd directory, Notify notify, SavingLimits limits)
      : directory_(std::move(directory)), notify_(std::move(notify)), limits_(limits) {}

  void save_into(std::shared_ptr<HostPack> pack) { packed_.emplace(std::move(pack)); }
  /// True if the module has DWARF, and that is ours to save.
  bool save_functions(const fnbounds::ModuleDescription& module, const ModuleEntry& entry);
  void save_dwarf(const fnbounds::ModuleDescription& module, const ModuleEntry& entry,
                  const std::function<bool()>& has_time);
  /// Extends a file that all ranks share by what `more` gives for its content so far. `more` may be
  /// asked again, if another rank was faster.
  void add_to(const std::string& name,
              const std::function<std::string(std::string_view so_far)>& more);
  /// Whether a file has been left unwritten since the last call, because another process had
  /// claimed it or the disk refused it.
  bool take_put_off() { return std::exchange(put_off_, false); }
  /// From now on the claims of others are passed over, and failures are told.
  void begin_last_attempt() { last_attempt_ = true; }

 private:
  [[nodiscard]] bool exists(const std::string& name) const;
  /// Returns false.
  bool give_up(int error);
  bool write_claimed(const std::string& name, bool renew, const std::function<bool(int)>& write);
  void tell_lines_unsaved(const std::string& path, const std::string& cause);

  UniqueFd directory_;
  std::optional<PackedNames> packed_;
  Notify notify_;
  SavingLimits limits_;
  bool told_ = false;
  bool failure_told_ = false;
  bool put_off_ = false;
  bool last_attempt_ = false;
};

}  // namespace hpcsample::output
