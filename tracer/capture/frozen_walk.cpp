#include "tracer/capture/frozen_walk.hpp"

#include <algorithm>

#include "tracer/capture/generated_code.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::uint64_t kMaxStackBytes = 64 << 20;
/// Of a stack that lies in the heap, as a fiber's or a goroutine's does, nothing shows the end.
constexpr std::uint64_t kMaxHeapStackBytes = 128 << 10;
/// For a stack that is newer than the listing.
constexpr std::uint64_t kMaxUnlistedStackBytes = 8 << 20;
constexpr std::size_t kMaxStacks = 6;
/// Of one module, read before the walk has asked for them.
constexpr std::size_t kMaxPagesAhead = 64;

}  // namespace

class FrozenWalk::Copier {
 public:
  Copier(FrozenWalk& walk, const LiveCode& code)
      : walk_(walk), image_(code.image()), task_(code.task()), earlier_(code.earlier()) {
    walk.may_guess_ = earlier_ == nullptr;
    MappingList& list = image_.list();
    if (Mapping any; list.query(task_, 0, any) == QueryResult::kFailed) {
      // Copies that have waited come in batches, and the listing only has to be newer than they.
      const bool is_fresh =
          earlier_ != nullptr && list.listing()->age() < list.listing()->cost * 20;
      if (!list.is_long() && !is_fresh) list.refresh(task_);
      if (list.is_long() && earlier_ == nullptr) walk.unlisted_ = image_.shared_from_this();
    }
    walk.task_ = task_;
    walk.sampled_at_ = code.time();
    for (const std::uint64_t value : walk.registers_.value) secure(value);
    secure_rule({LinkAddr{walk.registers_.pc()}, false});
  }

  /// Copies the stack that holds `sp`, and those that its signal frames lead to.
  void copy_stack(std::uint64_t sp, std::uint64_t below = unwind::kRedZone) {
    std::uint64_t word = 0;
    if (!unwind::is_user_address(sp) || walk_.stack_.read(sp, word)) return;
    const std::optional<Mapping> mapping = mapping_at(sp);
    if ((!mapping && !walk_.unlisted_) || ++stacks_ > kMaxStacks) return;
    const std::uint64_t start = std::max(mapping ? mapping->extent.start : 0, sp - below);
    const std::uint64_t end = mapping ? stack_end(*mapping, start) : start + kMaxUnlistedStackBytes;

    // A walk reads only near return addresses, so the inside of a huge frame need not be kept.
    constexpr std::uint64_t kChunk = 64 << 10;
    constexpr std::uint64_t kOverlap = 4096;
    std::vector<std::uint64_t> interrupted;
    for (std::uint64_t at = start; at < end; at += kChunk) {
      const std::uint64_t from = at == start ? at : at - kOverlap;
      const std::size_t size = std::min(end, at + kChunk + kOverlap) - from;
      std::string bytes = image_.memory().copy_resident(task_, from, size);
      const bool seems_to_end = !mapping && bytes.size() < size;
      if (at == start) interrupted = unwind::interrupted_stack_pointers(bytes);
      if (secure_words(from, bytes) || at == start) walk_.stack_.add(from, std::move(bytes));
      if (seems_to_end) break;
    }
    for (const std::uint64_t other : interrupted) copy_stack(other);
  }

  /// Returns whether any word points into code, or may.
  bool secure_words(std::uint64_t address, std::string_view bytes) {
    bool found = false;
    for (std::size_t at = -address % 8; at + 8 <= bytes.size(); at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes.data() + at, sizeof word);
      word = unwind::without_signature(word);
      if (!secure(word - 1)) continue;
      found = true;
      secure_rule({LinkAddr{word}, true});
    }
    return found;
  }

  /// Nearly every path ends in the program and the C library: the workers start on them now, and
  /// on the modules that a walk has got to.
  void start_workers() {
    for (const Code& code : walk_.code_) {
      if (!code.mapped->permanent && !code.mapped->wanted) continue;
      if (walk_.registry_.region(code.mapped).module == nullptr) {
        walk_.registry_.fetch(code.mapped, code.pages);
      }
    }
  }

 private:
  [[nodiscard]] std::optional<Mapping> mapping_at(std::uint64_t address) const {
    Mapping mapping;
    const QueryResult result = image_.list().query(task_, address, mapping);
    if (result == QueryResult::kFound && mapping.extent.contains(address)) return mapping;
    const auto listing = image_.list().listing();
    const Mapping* listed = result == QueryResult::kFailed ? listing->at(address) : nullptr;
    return listed != nullptr ? std::optional(*listed) : std::nullopt;
  }

  [[nodiscard]] std::uint64_t stack_end(const Mapping& mapping, std::uint64_t start) const {
    const std::optional<Mapping> guard = mapping_at(mapping.extent.start - 1);
    const bool guarded = guard && !guard->readable && guard->extent.size() <= 1 << 20;
    const bool is_stack = guarded || mapping.path == "[stack]";
    return std::min(mapping.extent.end, start + (is_stack ? kMaxStackBytes : kMaxHeapStackBytes));
  }

  /// Gets hold of the module at `address` while the process lives. False if it is not code.
  bool secure(std::uint64_t address) {
    // Huge frames hold mostly zeros and floating-point numbers.
    if (!unwind::is_user_address(address) || not_code_.contains(address)) return false;
    auto secured = index_by_end_.upper_bound(address);
    if (secured == index_by_end_.end() ||
        !walk_.code_[secured->second].mapped->mapping.extent.contains(address)) {
      const CodeLookup found =
          earlier_ != nullptr ? image_.find_earlier(task_, address, Confidence::kGuess, *earlier_)
                              : image_.find(task_, address, Confidence::kGuess);
      if (!found.code) {
        not_code_.add(address, found.clear_to);
        return walk_.unlisted_ != nullptr;
      }
      secured =
          index_by_end_.insert_or_assign(found.code->mapping.extent.end, walk_.code_.size()).first;
      walk_.code_.push_back({found.code});
    }
    Code& code = walk_.code_[secured->second];
    const Extent& extent = code.mapped->mapping.extent;
    const std::uint64_t page =
        CodePages::page_of(address - extent.start + code.mapped->file_offset());
    if (code.pages.size() < kMaxPagesAhead &&
        std::find(code.pages.begin(), code.pages.end(), page) == code.pages.end()) {
      code.pages.push_back(page);
    }
    return true;
  }

  /// Generated code has no file, so its instructions are read while the process lives.
  void secure_rule(unwind::CodeAddress address) {
    constexpr std::size_t kMostRulesAhead = 64;
    const auto secured = index_by_end_.upper_bound(raw(address.instruction()));
    if (secured == index_by_end_.end()) return;
    const MappedModule& mapped = *walk_.code_[secured->second].mapped;
    const Extent& extent = mapped.mapping.extent;
    // A stack may be executable too.
    if (mapped.generated && extent.contains(raw(address.instruction())) &&
        !extent.contains(walk_.registers_.sp()) && ++rules_ <= kMostRulesAhead) {
      mapped.generated->rule_at(task_, address);
    }
  }

  FrozenWalk& walk_;
  CodeMappings& image_;
  pid_t task_;
  const EarlierCode* earlier_;
  std::map<std::uint64_t, std::size_t> index_by_end_;
  AddressRanges not_code_;
  std::size_t stacks_ = 0;
  std::size_t rules_ = 0;
};

void FrozenWalk::capture(const LiveCode& code, std::uint64_t reached) {
  Copier copier(*this, code);
  if (!options_.leaf_only) {
    copier.copy_stack(registers_.sp());
    copier.copy_stack(reached);
    // Go's runtime leaves a goroutine's stack with only the chain of frame pointers to show for it.
    constexpr std::uint64_t kCallerFrame = 2048;
    std::uint64_t frame = registers_.value[unwind::kFp];
    for (int links = 0; links < 1000 && stack_.read(frame, frame);) ++links;
    if (frame % 8 == 0) copier.copy_stack(frame, kCallerFrame);
  }
  copier.start_workers();
}

void FrozenWalk::capture(const LiveCode& code, std::string_view stack) {
  Copier copier(*this, code);
  copier.secure_words(registers_.sp(), stack);
  stack_.add(registers_.sp(), std::string(stack));
  copier.start_workers();
}

std::size_t FrozenWalk::bytes() const {
  std::size_t total = sizeof *this + code_.size() * sizeof(Code);
  for (const auto& piece : stack_.pieces()) total += piece.bytes.size();
  for (const auto& frames : provided_) total += frames->bytes();
  return total;
}

unwind::CodeRegion FrozenWalk::find(RuntimeAddr address, Confidence confidence) {
  const bool guess = confidence == Confidence::kGuess;
  if (guess && !may_guess_) return {};
  for (const Code& code : code_) {
    if (code.mapped->mapping.extent.contains(raw(address))) return region_of(code);
  }
  return unlisted_ && !guess && unwind::is_user_address(raw(address)) ? find_unlisted(raw(address))
                                                                      : unwind::CodeRegion{};
}

std::optional<unwind::Rule> FrozenWalk::generated_rule(LinkAddr pc, bool is_return) {
  return generated_ != nullptr ? generated_->rule_at(task_, {pc, is_return}) : std::nullopt;
}

unwind::CodeRegion FrozenWalk::region_of(const Code& code) {
  if (code.mapped->generated) generated_ = code.mapped->generated.get();
  unwind::CodeRegion region = registry_.region(code.mapped);
  if (region.kind == unwind::CodeRegion::Kind::kAwaited) {
    registry_.fetch(code.mapped, code.pages);
    awaited_ = code.mapped;
  } else if (code.unreadable) {
    region.module = nullptr;
    region.kind = unwind::CodeRegion::Kind::kUnavailable;
  }
  return region;
}

unwind::CodeRegion FrozenWalk::find_unlisted(std::uint64_t address) {
  MappingList& list = unlisted_->list();
  if (list.listing()->began < taken_at_ && !std::exchange(asked_for_listing_, true)) {
    list.refresh(task_);
  }
  const CodeLookup found = unlisted_->find_later(task_, address, taken_at_);
  if (found.awaits_listing) {
    return {.start = address, .size = 1, .kind = unwind::CodeRegion::Kind::kAwaited};
  }
  if (!found.code) return {};
  const Extent& extent = found.code->mapping.extent;
  code_.push_back(
      {found.code, {CodePages::page_of(address - extent.start + found.code->file_offset())}});
  return region_of(code_.back());
}

bool FrozenWalk::finish(unwind::Unwinder& unwinder, bool give_up, CallPath& path,
                        unwind::WalkExtras extras) {
  if (!give_up && awaited_ && awaited_->is_awaited()) return false;
  for (;;) {
    try {
      const bool awaits =
          unwinder.walk(registers_, stack_, *this, options_, path, extras).awaits_module;
      if (awaits && !give_up) return false;
      if (generated_ != nullptr) generated_->name_frames(path, sampled_at_);
      return true;
    } catch (const CodePages::Missing& missing) {
      for (Code& code : code_) {
        const KnownModule* module = code.mapped->module;
        if (module == nullptr || &module->pages != missing.pages) continue;
        code.unreadable = give_up;
        if (give_up) continue;
        registry_.fetch(code.mapped, code.pages);
        registry_.fetch(code.mapped, missing.offsets);
        awaited_ = code.mapped;
      }
      if (!give_up) return false;
    }
  }
}

}  // namespace hpcsample::tracer
