#include "output/names/packed_names.hpp"

#include "output/format/input_file.hpp"
#include "output/names/saved_names.hpp"

namespace hpcsample::output {

PackedNames::Outcome PackedNames::save(const std::string& name, bool renew, bool is_last_attempt,
                                       const std::function<bool(int)>& write) {
  const bool is_dwarf = name.ends_with(kDwarfSuffix);
  if (is_dwarf && !pack_->is_first_host()) {
    if (left_to_first_host_.insert(name).second && !is_last_attempt) return Outcome::kPutOff;
    if (pack_->first_host_has(name)) return Outcome::kNotNeeded;
  }
  const HostPack::Claim claim = renew ? HostPack::Claim::kOurs : pack_->claim(name);
  if (claim == HostPack::Claim::kSaved) return Outcome::kNotNeeded;
  // The claimant may be stopped. A second table of functions costs little.
  if (claim == HostPack::Claim::kPending && (is_dwarf || !is_last_attempt)) return Outcome::kPutOff;
  const UniqueFd content = make_scratch_file();
  if (!write(content.get())) return Outcome::kNotNeeded;
  if (renew) {
    pack_->replace(name, content.get());
  } else {
    pack_->write_claimed(name, content.get());
  }
  return Outcome::kWritten;
}

}  // namespace hpcsample::output
