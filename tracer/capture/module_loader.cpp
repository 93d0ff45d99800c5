// ModuleRegistry's own thread.

#include <elf.h>
#include <pthread.h>

#include <csignal>

#include "fnbounds/base/text.hpp"
#include "fnbounds/bytes.hpp"
#include "tracer/capture/module_analyser.hpp"
#include "tracer/capture/module_registry.hpp"

namespace hpcsample::tracer {
namespace {

std::vector<fnbounds::Segment> loaded_segments(std::string_view first_page) {
  const auto header = fnbounds::load<Elf64_Ehdr>(first_page).value_or(Elf64_Ehdr{});
  std::vector<fnbounds::Segment> segments;
  for (std::uint64_t i = 0; i < header.e_phnum; ++i) {
    const auto entry =
        fnbounds::load<Elf64_Phdr>(first_page, header.e_phoff + i * sizeof(Elf64_Phdr));
    if (!entry || entry->p_type != PT_LOAD) continue;
    segments.push_back({entry->p_vaddr, entry->p_offset, entry->p_filesz, entry->p_flags});
  }
  return segments;
}

void adopt(KnownModule& module, fnbounds::Analysis analysis, unwind::Module::ReadFile read) {
  module.segments = analysis.segments;
  module.description.build_id = analysis.build_id;
  module.description.functions = analysis.functions;
  for (std::size_t at = 0; at < analysis.build_id.size(); at += 2) {
    const std::string_view digits = std::string_view(analysis.build_id).substr(at, 2);
    module.build_id += static_cast<char>(parse_integer<std::uint8_t>(digits, 16).value_or(0));
  }
  module.rules = std::make_unique<unwind::Module>(std::move(analysis), std::move(read));
}

/// The kernel made this image, so it needs no helper to stand between it and us.
KnownModule::Stage load_vdso(KnownModule& module) {
  const std::string& image = module.description.image;
  try {
    adopt(module, fnbounds::analyse(fnbounds::ElfFile::from_bytes(image, "the vDSO")),
          [&image](std::uint64_t offset, std::size_t size) {
            return std::string(fnbounds::slice(image, offset, size));
          });
    return KnownModule::Stage::kReady;
  } catch (const Error&) {
    return KnownModule::Stage::kUnavailable;
  }
}

}  // namespace

void ModuleRegistry::run_loader(std::promise<void> started) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  std::optional<ModuleAnalyser> analyser;
  try {
    analyser.emplace(HelperProcess::Settings{
        settings_.helper_path.empty() ? default_helper_path() : settings_.helper_path,
        settings_.helper_timeout, cancel_.get(), notify_});
  } catch (...) {
    return started.set_exception(std::current_exception());
  }
  started.set_value();
  while (KnownModule* module = next_to_load()) load(*module, *analyser);
}

KnownModule* ModuleRegistry::next_to_load() {
  std::unique_lock lock(mutex_);
  wake_.wait(lock, [&] { return stopping_ || !queue_.empty(); });
  if (stopping_) return nullptr;
  KnownModule* module = queue_.front();
  queue_.pop_front();
  return module;
}

void ModuleRegistry::load(KnownModule& module, ModuleAnalyser& analyser) {
  auto stage = KnownModule::Stage::kGenerated;
  try {
    if (module.description.kind == fnbounds::ModuleKind::kFile) stage = load_file(module, analyser);
    if (module.description.kind == fnbounds::ModuleKind::kVdso) stage = load_vdso(module);
  } catch (const std::bad_alloc&) {
    notify_("there is too little memory to analyse " + printable(module.description.path));
    stage = KnownModule::Stage::kUnavailable;
  }
  if (stage != KnownModule::Stage::kNotElf) {
    module.description.id = ModuleId{++last_id_};
    on_module_(module.description);
  }
  module.stage.store(stage, std::memory_order_release);
}

KnownModule::Stage ModuleRegistry::load_file(KnownModule& module, ModuleAnalyser& analyser) {
  const auto file = std::make_shared<const UniqueFd>(module.open());
  if (!*file) {
    notify_("call paths through " + printable(module.description.path) +
            " will be partial: it can be neither opened nor copied from the process");
    return KnownModule::Stage::kUnavailable;
  }
  // Some JIT compilers map their code twice, from a file that has no format.
  const std::string header = read_at(file->get(), 0, 4096);
  if (!header.starts_with(ELFMAG)) return KnownModule::Stage::kNotElf;
  module.segments = loaded_segments(header);
  module.description.stamp = FileStamp::of(file->get());
  if (module.handle) module.description.file = file;

  auto analysis = analyser.analyse(file->get(), module.applied_bias, module.description.path);
  if (!analysis) return KnownModule::Stage::kUnavailable;
  adopt(module, std::move(*analysis), [&module](std::uint64_t offset, std::size_t size) {
    const auto& kept = module.description.file;
    return kept ? read_at(kept->get(), offset, size) : read_at(module.open().get(), offset, size);
  });
  return KnownModule::Stage::kReady;
}

}  // namespace hpcsample::tracer
