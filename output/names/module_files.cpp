#include "output/names/module_files.hpp"

#include <algorithm>
#include <cerrno>

#include "fnbounds/base/error.hpp"
#include "fnbounds/names/symbol_lists.hpp"
#include "fnbounds/return_address.hpp"
#include "output/names/saved_names.hpp"

namespace hpcsample::output {
namespace {

/// Not all do: a signal handler's caller was interrupted, and hpcrun's second unwinder stores the
/// return address itself.
bool has_most_call_sites(const fnbounds::ElfFile& file, const std::vector<LinkAddr>& sites) {
  const std::size_t found = std::count_if(sites.begin(), sites.end(), [&](LinkAddr site) {
    return fnbounds::may_follow_call(file, LinkAddr{raw(site) + 1}) ||
           fnbounds::may_follow_call(file, site);
  });
  return 4 * found >= 3 * sites.size();
}

bool is_same_build(const ModuleEntry& entry, const fnbounds::ElfFile& file) {
  if (!entry.build_id.empty()) return file.build_id() == entry.build_id;
  if (entry.saved_as.empty()) return has_most_call_sites(file, entry.call_sites);
  // The file may have a build id all the same, if the helper could not read it during the run.
  return file.stamp() == FileStamp{entry.size, entry.modified};
}

}  // namespace

ModuleFiles::ModuleFiles(const ModuleEntry& entry, const std::string& path, const UniqueFd* mapped)
    : build_id_(entry.build_id) {
  open_binary(entry, path, mapped);
  if (binary_) build_id_ = binary_->build_id();
  debug_ = fnbounds::find_debug_file(build_id_, binary(), path);
}

void ModuleFiles::open_binary(const ModuleEntry& entry, const std::string& path,
                              const UniqueFd* mapped) {
  try {
    binary_ = mapped != nullptr ? fnbounds::ElfFile::from_descriptor(mapped->get(), path)
                                : fnbounds::ElfFile::open(path, fnbounds::ElfFile::Machines::kAny);
  } catch (const Error& error) {
    fault_ = error.code() == ENOENT ? "it is not on this machine"
             : error.code() != 0    ? errno_text(error.code())
                                    : "it is not a sound ELF file";
    return;
  }
  if (!is_same_build(entry, *binary_)) {
    binary_.reset();
    fault_ = "the file there now is another build";
  }
}

void ModuleFiles::download_debug_file() {
  if (debug_) return;
  if (const auto path = fnbounds::download_debug_file(build_id_)) {
    debug_ = fnbounds::open_debug_file(*path, build_id_);
  }
}

fnbounds::FunctionTable ModuleFiles::separate_symbols() const {
  const fnbounds::ElfFile* source = debug_ ? &debug_->elf : binary();
  if (source == nullptr) return {};
  fnbounds::FunctionTable symbols =
      debug_ ? fnbounds::debug_symbols(*source) : fnbounds::mini_debug_symbols(*source);
  if (source->changed()) return {};
  return symbols;
}

}  // namespace hpcsample::output
