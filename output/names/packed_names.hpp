#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "output/pack/host_pack.hpp"

namespace hpcsample::output {

/// How NameFiles saves into a pack. Each host saves its own function tables. DWARF is large, so the
/// first host saves it for all, and the others only what that one turns out to lack.
class PackedNames {
 public:
  enum class Outcome : std::uint8_t { kWritten, kNotNeeded, kPutOff };

  explicit PackedNames(std::shared_ptr<HostPack> pack) : pack_(std::move(pack)) {}

  [[nodiscard]] HostPack& pack() const { return *pack_; }
  /// `write` is as for FileStore::stage(). Throws Error.
  Outcome save(const std::string& name, bool renew, bool is_last_attempt,
               const std::function<bool(int fd)>& write);

 private:
  std::shared_ptr<HostPack> pack_;
  std::set<std::string> left_to_first_host_;
};

}  // namespace hpcsample::output
