#include "output/record/module_table.hpp"

#include <md5.h>

#include <array>
#include <utility>

#include "output/names/named_code_file.hpp"
#include "output/names/saved_names.hpp"

namespace hpcsample::output {
namespace {

std::string saved_vdso_path(const std::string& image) {
  std::array<char, MD5_DIGEST_STRING_LENGTH> digest;
  MD5Data(reinterpret_cast<const std::uint8_t*>(image.data()), image.size(), digest.data());
  return std::string("vdso/") + digest.data() + ".vdso";
}

}  // namespace

std::shared_ptr<const RecordedModule> ModuleTable::add(
    const fnbounds::ModuleDescription& description) {
  auto module =
      std::make_shared<RecordedModule>(RecordedModule{description, entry_for(description)});
  module->description.file.reset();
  if (description.named) module->entry = entry_for_named_code(*description.named);
  const bool is_vdso = description.kind == fnbounds::ModuleKind::kVdso;
  const bool has_copy = is_vdso && version_ == FileVersion::k4;
  if (is_vdso)
    module->entry.path = has_copy ? saved_vdso_path(description.image) : "linux-vdso.so.1";
  const std::lock_guard lock(mutex_);
  if (has_copy) new_vdsos_.push_back(module);
  return modules_[description.id] = std::move(module);
}

std::shared_ptr<const RecordedModule> ModuleTable::find(ModuleId id) const {
  const std::lock_guard lock(mutex_);
  const auto found = modules_.find(id);
  return found == modules_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<const RecordedModule>> ModuleTable::take_new_vdsos() {
  const std::lock_guard lock(mutex_);
  return std::exchange(new_vdsos_, {});
}

}  // namespace hpcsample::output
