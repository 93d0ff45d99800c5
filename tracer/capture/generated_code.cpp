#include "tracer/capture/generated_code.hpp"

#include <utility>
#include <vector>

#include "unwind/arch/derived_rules.hpp"

namespace hpcsample::tracer {

GeneratedCode::GeneratedCode(std::shared_ptr<ModuleRegistry> registry, const MappingOwner& owner)
    : registry_(std::move(registry)),
      memory_(owner.memory),
      catalog_(
          std::make_shared<JitCatalog>(owner, registry_->workers(), registry_->gdb_descriptors())),
      module_(registry_->generated(owner.process, catalog_)) {}

std::optional<unwind::Rule> GeneratedCode::rule_at(pid_t task, unwind::CodeAddress address) {
  // Code that no listing covers can be replaced unnoticed.
  constexpr std::chrono::seconds kRuleLasts{1};
  constexpr std::size_t kMostRules = 100'000;
  catalog_->note_use();
  const JitCatalog::Bounds function = catalog_->bounds_at(raw(address.instruction()));
  const Clock::time_point now = Clock::now();
  const std::lock_guard lock(mutex_);
  if (rules_.size() > kMostRules) {
    rules_.clear();
    tables_.clear();
    pool_ = {};
  }
  KnownRule& known = rules_[address.key()];
  if (known.expires < now || known.function != function) {
    if (const auto rule = work_out(task, address, function)) {
      known = {pool_.intern(*rule), function, now + kRuleLasts};
    }
  }
  const bool is_usable = known.rule != nullptr && known.rule->kind == unwind::Rule::Kind::kStep;
  return is_usable ? std::optional(*known.rule) : std::nullopt;
}

std::optional<unwind::Rule> GeneratedCode::work_out(pid_t task, unwind::CodeAddress address,
                                                    const JitCatalog::Bounds& function) {
  if (function.call_frames) {
    const unwind::Rule rule = tables_.try_emplace(function.call_frames, *function.call_frames)
                                  .first->second.at(address.instruction());
    if (rule.kind == unwind::Rule::Kind::kStep) return rule;
  }
  // The thread is held meanwhile.
  constexpr int kMostReadings = 16;
  int readings = 0;
  bool is_readable = false;
  const auto read = [&](LinkAddr from, std::size_t size) {
    std::string bytes(++readings <= kMostReadings ? size : 0, '\0');
    if (!bytes.empty()) bytes.resize(memory_->read_resident(task, raw(from), bytes));
    is_readable = is_readable || !bytes.empty();
    return bytes;
  };
  std::vector<fnbounds::Function> bounds;
  if (function.end != 0) bounds.push_back({LinkAddr{function.start}, LinkAddr{function.end}, {}});
  const unwind::Rule rule =
      unwind::rule_from_exit(address.pc, address.is_return, read, fnbounds::FunctionTable(bounds));
  return is_readable ? std::optional(rule) : std::nullopt;
}

void GeneratedCode::name_frames(CallPath& path, Clock::time_point time) {
  if (!module_.settled()) return;
  for (Frame& frame : path.frames) {
    if (frame.module != module_.description.id) continue;
    catalog_->note_use();
    if (auto place = catalog_->place_of(raw(frame.address), time)) {
      frame = registry_->named_code("jit").frame(std::move(place->function), place->line,
                                                 FrameKind::kNative);
    }
  }
}

}  // namespace hpcsample::tracer
