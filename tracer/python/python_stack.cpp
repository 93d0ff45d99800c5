#include "tracer/python/python_stack.hpp"

#include <bit>

#include "tracer/python/thread_states.hpp"

namespace hpcsample::tracer::python {
namespace {

/// From 3.14 a reference has flags in these.
constexpr std::uint64_t kReferenceTags = 3;
/// The values of `owner` from here on are those of entry frames.
constexpr std::uint8_t kOwnedByInterpreter = 3;

/// In bytes; negative before the first instruction.
std::int64_t instruction_offset(HeapReader& heap, const Layout& layout, std::uint64_t frame,
                                std::uint64_t code) {
  const std::uint64_t field = frame + layout.frame.instruction;
  if (layout.linkage == Linkage::kOneEach) {
    const std::int64_t index = heap.get<std::int32_t>(field);
    return layout.lines == LineFormat::kLinetable ? 2 * index : index;
  }
  std::uint64_t bytecode = code + layout.code.bytecode;
  if (layout.code.copies != 0) {
    if (const std::uint64_t copy = heap.get<std::uint32_t>(frame + layout.frame.copy_index)) {
      bytecode = heap.get(heap.get(code + layout.code.copies) + 8 * (1 + copy));
    }
  }
  return static_cast<std::int64_t>(heap.get(field) - bytecode);
}

}  // namespace

void read_frames(HeapReader& heap, const Layout& layout, CodeObjects& code, std::uint64_t state,
                 PythonStack& stack) {
  std::size_t first = stack.frames.size();
  const auto end_run = [&](std::uint64_t marker) {
    const std::size_t count = stack.frames.size() - first;
    if (count > 0) stack.runs.push_back({first, count, RuntimeAddr{marker}});
    first += count;
  };
  std::uint64_t cframe =
      layout.linkage == Linkage::kCFrames ? heap.get(state + layout.thread.frame) : 0;
  std::uint64_t frame = top_frame(heap, layout, state);
  std::uint64_t passed = 0;  // An earlier frame, to notice a cycle by.
  for (std::size_t steps = 1; frame != 0; ++steps) {
    if (frame == passed || steps > 4 * kDeepestPythonStack) throw Unreadable();
    if (std::has_single_bit(steps)) passed = frame;
    if (stack.frames.size() >= kDeepestPythonStack) {
      stack.is_cut = true;
      return end_run(0);
    }
    const std::uint64_t previous = heap.get(frame + layout.frame.previous);
    const auto entry = layout.linkage != Linkage::kOneEach
                           ? heap.get<std::uint8_t>(frame + layout.frame.entry)
                           : 0;
    if (layout.linkage == Linkage::kEntryFrames && entry >= kOwnedByInterpreter) {
      end_run(frame);
    } else {
      const std::uint64_t object = heap.get(frame + layout.frame.code) & ~kReferenceTags;
      const std::int64_t offset = instruction_offset(heap, layout, frame, object);
      if (const auto named = code.frame(heap, object, offset)) stack.frames.push_back(*named);
    }
    if (layout.linkage == Linkage::kOneEach) end_run(0);
    if (layout.linkage == Linkage::kCFrames && entry != 0) {
      end_run(cframe);
      cframe = heap.get(cframe + layout.cframe.previous);
      if (heap.get(cframe + layout.cframe.frame) != previous) throw Unreadable();
    }
    frame = previous;
  }
  if (first != stack.frames.size()) throw Unreadable();  // No call of the C loop runs these.
}

}  // namespace hpcsample::tracer::python
