#include "tracer/capture/live_code.hpp"

#include "tracer/capture/generated_code.hpp"

namespace hpcsample::tracer {
namespace {

constexpr int kMostAttempts = 128;

}  // namespace

void LiveCode::begin(CodeMappings& image, pid_t task, const EarlierCode* earlier) {
  earlier_ = earlier;
  image_ = &image;
  task_ = task;
  time_.reset();
  generated_ = nullptr;
  seen_count_ = 0;
  not_code_.clear();
}

unwind::WalkResult LiveCode::walk(unwind::Unwinder& unwinder, const unwind::Registers& registers,
                                  unwind::Memory& stack, const unwind::WalkOptions& options,
                                  CallPath& path, unwind::WalkExtras extras) {
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    try {
      const unwind::WalkResult result =
          unwinder.walk(registers, stack, *this, options, path, extras);
      if (generated_ != nullptr && !result.awaits_module) generated_->name_frames(path, time());
      return result;
    } catch (const CodePages::Missing& missing) {
      if (!supply(missing)) break;
    }
  }
  path.end = WalkEnd::kModuleUnavailable;
  return {.awaits_module = true, .last_sp = registers.sp()};
}

bool LiveCode::supply(const CodePages::Missing& missing) const {
  const auto page_at = [&](std::uint64_t offset) {
    for (std::size_t i = 0; i < seen_count_; ++i) {
      const std::uint64_t into = offset - sources_[i].offset;
      if (sources_[i].pages != missing.pages || into >= seen_[i].size) continue;
      return image_->copy_code(task_, seen_[i].start + into, *missing.pages);
    }
    return std::string();
  };
  for (const std::uint64_t offset : missing.offsets) {
    const std::string bytes = page_at(offset);
    if (bytes.empty()) return false;
    missing.pages->store(offset, bytes);
  }
  return true;
}

std::optional<unwind::Rule> LiveCode::generated_rule(LinkAddr pc, bool is_return) {
  return generated_ != nullptr ? generated_->rule_at(task_, {pc, is_return}) : std::nullopt;
}

unwind::CodeRegion LiveCode::find(RuntimeAddr address, Confidence confidence) {
  const std::uint64_t at = raw(address);
  for (std::size_t i = 0; i < seen_count_; ++i) {
    if (seen_[i].contains(at)) return seen_[i];
  }
  const bool guess = confidence == Confidence::kGuess;
  if (!unwind::is_user_address(at) || (guess && (earlier_ != nullptr || not_code_.contains(at))))
    return {};
  const CodeLookup found = earlier_ != nullptr
                               ? image_->find_earlier(task_, at, confidence, *earlier_)
                               : image_->find(task_, at, confidence);
  if (found.awaits_listing) {
    return {.start = at, .size = 1, .kind = unwind::CodeRegion::Kind::kAwaited};
  }
  if (!found.code) {
    not_code_.add(at, found.clear_to);
    return {};
  }
  if (found.code->generated) generated_ = found.code->generated.get();
  const unwind::CodeRegion region = registry_.region(found.code);
  if (seen_count_ < seen_.size()) {
    const KnownModule* module = found.code->module;
    sources_[seen_count_] = {module != nullptr ? &module->pages : nullptr,
                             found.code->file_offset()};
    seen_[seen_count_++] = region;
  }
  return region;
}

}  // namespace hpcsample::tracer
