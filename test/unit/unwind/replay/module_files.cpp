#include "test/unit/unwind/replay/module_files.hpp"

#include <sys/auxv.h>

#include <sstream>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::test {

std::size_t ModuleFiles::load(const tracer::Mapping& mapping) {
  for (std::size_t i = 0; i < loaded_.size(); ++i) {
    if (loaded_[i].path == mapping.path) return i;
  }
  const auto* vdso = reinterpret_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
  std::string image = mapping.path == "[vdso]" ? std::string(vdso, mapping.extent.size())
                                               : read_file(mapping.path).value_or("");
  auto analysis = fnbounds::analyse(fnbounds::ElfFile::from_bytes(image, mapping.path), options_);
  auto read = [bytes = std::move(image)](std::uint64_t offset, std::size_t size) {
    return std::string(fnbounds::slice(bytes, offset, size));
  };
  loaded_.push_back(
      {mapping.path, std::make_unique<unwind::Module>(std::move(analysis), std::move(read))});
  return loaded_.size() - 1;
}

void ModuleFiles::map(const std::vector<tracer::Mapping>& mappings) {
  regions_.clear();
  for (const tracer::Mapping& mapping : mappings) {
    if (!mapping.executable || (mapping.extent.inode == 0 && mapping.path != "[vdso]")) continue;
    const std::size_t index = load(mapping);
    Loaded& loaded = loaded_[index];
    const tracer::Extent& extent = mapping.extent;
    loaded.bias = fnbounds::load_bias(loaded.module->analysis().segments, RuntimeAddr{extent.start},
                                      extent.size(), extent.offset)
                      .value_or(LoadBias{});
    regions_.push_back({extent.start, extent.size(), loaded.bias, loaded.module.get(),
                        static_cast<ModuleId>(index + 1), unwind::CodeRegion::Kind::kModule});
  }
}

unwind::CodeRegion ModuleFiles::find(RuntimeAddr address, Confidence /*confidence*/) {
  for (const unwind::CodeRegion& region : regions_) {
    if (region.contains(raw(address))) return region;
  }
  return {};
}

std::uint64_t ModuleFiles::runtime_address(const Frame& frame) const {
  if (frame.module == ModuleId::kNone) return raw(frame.address);
  return raw(loaded_[raw(frame.module) - 1].bias.to_runtime(frame.address));
}

std::string ModuleFiles::describe(const CallPath& path) const {
  std::ostringstream text;
  for (auto frame = path.frames.rbegin(); frame != path.frames.rend(); ++frame) {
    if (frame != path.frames.rbegin()) text << ';';
    if (frame->module != ModuleId::kNone) {
      const Loaded& loaded = loaded_[raw(frame->module) - 1];
      const auto function = loaded.module->analysis().functions->find(frame->address);
      if (function && !function->name.empty()) {
        text << function->name;
        continue;
      }
      text << base_name(loaded.path) << '+';
    }
    text << "0x" << std::hex << raw(frame->address);
  }
  return text.str();
}

}  // namespace hpcsample::test
