#include "tracer/python/layout.hpp"

#include <array>
#include <string_view>

#include "fnbounds/base/bytes.hpp"

namespace hpcsample::tracer::python {
namespace {

Layout layout_to_3_10(unsigned minor) {
  Layout layout{.linkage = Linkage::kOneEach,
                .lines = minor == 10 ? LineFormat::kLinetable : LineFormat::kLnotab,
                .runtime = {.interpreters = 32},
                .interpreter = {.next = 0, .threads = 8},
                .thread = {.next = 8, .id = 176, .frame = 24},
                .frame = {.previous = 24, .code = 32, .instruction = 104},
                .code = {.name = 112, .file = 104, .first_line = 40, .line_table = 120}};
  if (minor <= 7) {
    layout.runtime.interpreters = 24;
    layout.code = {.name = 104, .file = 96, .first_line = 36, .line_table = 112};
  }
  if (minor == 6) {
    layout.runtime.interpreters = 0;
    layout.thread.id = 152;
    layout.frame.instruction = 120;
  }
  if (minor == 10) layout.frame.instruction = 96;
  return layout;
}

constexpr Layout kLayout311{
    .linkage = Linkage::kCFrames,
    .runtime = {.interpreters = 40},
    .interpreter = {.next = 0, .threads = 16},
    .thread = {.next = 8, .id = 152, .native_id = 160, .frame = 56, .through_cframe = true},
    .cframe = {.frame = 8, .previous = 16},
    .frame = {.previous = 48, .code = 32, .instruction = 56, .entry = 68},
    .code = {.name = 128, .file = 112, .first_line = 72, .line_table = 136, .bytecode = 184}};

constexpr Layout kLayout312{
    .runtime = {.interpreters = 40},
    .interpreter = {.next = 0, .threads = 72},
    .thread = {.next = 8, .id = 136, .native_id = 144, .frame = 56, .through_cframe = true},
    .cframe = {.frame = 0, .previous = 8},
    .frame = {.previous = 8, .code = 0, .instruction = 56, .entry = 70},
    .code = {.name = 128, .file = 112, .first_line = 68, .line_table = 136, .bytecode = 192},
    .text = {.ascii_data = 40, .wide_data = 56}};

/// At which of its 64-bit words `_Py_DebugOffsets` describes each structure, beginning with the
/// size. That changes with each minor version.
struct Described {
  unsigned thread;
  unsigned thread_id;
  unsigned frame;
  unsigned code;
  unsigned object;
  unsigned bytes;
};
constexpr unsigned kFirstDescribed = 13;
constexpr std::array<Described, 3> kDescribed = {
    {{19, 24, 28, 34, 44, 64}, {22, 27, 31, 39, 50, 74}, {22, 30, 39, 47, 58, 86}}};

std::optional<Layout> described_layout(std::string_view offsets, unsigned minor) {
  constexpr std::uint64_t kLargestOffset = 1 << 20;
  const Described& at = kDescribed.at(minor - kFirstDescribed);
  bool sound = offsets.starts_with("xdebugpy");
  const auto word = [&](unsigned index) {
    const auto value = fnbounds::load<std::uint64_t>(offsets, 8 * index).value_or(UINT64_MAX);
    sound = sound && value < kLargestOffset;
    return static_cast<Layout::Offset>(value);
  };
  const bool has_copies = word(2) != 0 && minor >= 14;
  const unsigned text = at.bytes + 3;
  const Layout layout{.runtime = {.interpreters = word(5)},
                      .interpreter = {.next = word(8), .threads = word(9)},
                      .thread = {.next = word(at.thread + 2),
                                 .id = word(at.thread_id),
                                 .native_id = word(at.thread_id + 1),
                                 .frame = word(at.thread + 4)},
                      .frame = {.previous = word(at.frame + 1),
                                .code = word(at.frame + 2),
                                .instruction = word(at.frame + 3),
                                .entry = word(at.frame + 5),
                                .copy_index = has_copies ? word(at.frame + 7) : 0},
                      .code = {.name = word(at.code + 3),
                               .file = word(at.code + 1),
                               .first_line = word(at.code + 5),
                               .line_table = word(at.code + 4),
                               .bytecode = word(at.code + 9),
                               .copies = has_copies ? word(at.code + 10) : 0},
                      .object = {.type = word(at.object + 1), .type_name = word(at.object + 3)},
                      .bytes = {.size = word(at.bytes + 1), .data = word(at.bytes + 2)},
                      .text = {.length = word(text + 2),
                               .state = word(text + 1),
                               .ascii_data = word(text + 3),
                               .wide_data = word(text + 3) + 16,
                               .kind_shift = has_copies ? 8U : 2U}};
  // These hold in every version, and fail if a preview had its words elsewhere.
  const Layout::Offset header = word(at.object);
  const bool agrees = layout.object.type + 8 == header && layout.bytes.size == header &&
                      layout.text.length == header && layout.frame.entry < word(at.frame) &&
                      layout.thread.id + 8 == layout.thread.native_id;
  return sound && agrees ? std::optional(layout) : std::nullopt;
}

}  // namespace

std::optional<Layout> layout_of(const fnbounds::PythonBuild& build) {
  constexpr unsigned kReleaseCandidate = 0xC;
  const unsigned minor = build.version >> 16 & 0xFF;
  const bool is_preview = minor >= 11 && (build.version >> 4 & 0xF) < kReleaseCandidate;
  if (build.version >> 24 != 3 || minor < 6 || minor >= kFirstDescribed + kDescribed.size() ||
      is_preview || build.runtime == LinkAddr{}) {
    return std::nullopt;
  }
  if (minor >= kFirstDescribed) {
    return described_layout({build.debug_offsets.data(), build.debug_offsets.size()}, minor);
  }
  if (build.traces_refs) return std::nullopt;
  return minor == 12 ? kLayout312 : minor == 11 ? kLayout311 : layout_to_3_10(minor);
}

}  // namespace hpcsample::tracer::python
