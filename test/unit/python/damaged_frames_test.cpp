// Reads frames that this process has built in its own memory, as CPython 3.12 would.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>
#include <random>
#include <utility>

#include "tracer/python/line_table.hpp"
#include "tracer/python/python_stack.hpp"

namespace hpcsample::tracer::python {
namespace {

class BuiltFrames : public testing::Test {
 protected:
  static constexpr std::size_t kObjectBytes = 256;
  static constexpr std::uint64_t kCodeType = 0x1000;

  std::uint64_t allocate() {
    return reinterpret_cast<std::uint64_t>(&arena_.at(kObjectBytes * objects_++));
  }

  static void put(std::uint64_t address, std::uint64_t value, std::size_t size = 8) {
    std::memcpy(reinterpret_cast<void*>(address), &value, size);
  }

  std::uint64_t text(std::string_view ascii) {
    const std::uint64_t object = allocate();
    put(object + layout_.text.length, ascii.size());
    put(object + layout_.text.state, 0b1100100, 4);
    ascii.copy(reinterpret_cast<char*>(object + layout_.text.ascii_data), ascii.size());
    return object;
  }

  std::uint64_t call(std::string_view name) {
    const std::uint64_t code = allocate();
    put(code + layout_.object.type, kCodeType);
    put(code + layout_.code.name, text(name));
    put(code + layout_.code.file, text("a.py"));
    put(code + layout_.code.line_table, allocate());
    const std::uint64_t frame = enter(0);
    put(frame + layout_.frame.code, code);
    return frame;
  }

  std::uint64_t enter(std::uint8_t owner = 3) {
    const std::uint64_t frame = allocate();
    put(frame + layout_.frame.entry, owner, 1);
    put(frame + layout_.frame.previous, std::exchange(top_, frame));
    put(cframe_ + layout_.cframe.frame, frame);
    put(state_ + layout_.thread.frame, cframe_);
    return frame;
  }

  /// Innermost first, with a bar after each run.
  std::string read() try {
    PythonStack stack;
    heap_.begin(memory_, getpid(), pages_, footprint_);
    code_.begin();
    read_frames(heap_, layout_, code_, state_, stack);
    heap_.end();
    std::string names;
    for (const PythonStack::Run& run : stack.runs) {
      for (const Frame& frame : std::span(stack.frames).subspan(run.first, run.count)) {
        names += named_.function_at(frame.address)->name;
      }
      names += "|";
    }
    return names;
  } catch (const Unreadable&) {
    return "unreadable";
  }

  const Layout layout_ =
      layout_of({.version = 0x030C00F0, .runtime = LinkAddr{1}}).value_or(Layout{});
  std::vector<char> arena_ = std::vector<char>(32 * kObjectBytes);
  std::size_t objects_ = 0;
  const std::uint64_t state_ = allocate();
  const std::uint64_t cframe_ = allocate();
  std::uint64_t top_ = 0;
  fnbounds::NamedCode named_{ModuleId{1}, "python"};
  CodeObjects code_{layout_, named_, kCodeType, "/"};
  const ProcessMemory memory_{UniqueFd()};
  AnonymousPages pages_;
  Footprint footprint_;
  HeapReader heap_;
};

TEST_F(BuiltFrames, ACycleIsUnreadable) {
  const std::uint64_t root = enter();
  call("a");
  call("b");
  enter();
  call("c");
  EXPECT_EQ(read(), "c|ba|");
  put(root + layout_.frame.previous, top_);
  EXPECT_EQ(read(), "unreadable");
}

TEST_F(BuiltFrames, NewCodeAtTheSameAddressesGetsItsOwnName) {
  for (const std::string name : {"a", "b"}) {
    objects_ = 2;
    top_ = 0;
    enter();
    call(name);
    EXPECT_EQ(read(), name + "|");
  }
}

TEST_F(BuiltFrames, AnyDamageIsSurvivedAndLeavesNoTrace) {
  enter();
  call("a");
  enter();
  call("b");
  const std::vector<char> sound = arena_;
  std::mt19937_64 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    const auto any_word = [&] { return state_ + random() % (objects_ * kObjectBytes / 8) * 8; };
    for (int damage = 0; damage < 8; ++damage) {
      put(any_word(), random() % 2 == 0 ? any_word() : random() >> random() % 64);
    }
    refused += read() == "unreadable" ? 1 : 0;
    std::copy(sound.begin(), sound.end(), arena_.begin());
    ASSERT_EQ(read(), "b|a|") << "after round " << round;
  }
  EXPECT_GT(refused, 300);
}

TEST(LineTables, AnyBytesGiveALineOrNone) {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string table(random() % 24, '\0');
    for (char& byte : table) byte = static_cast<char>(random());
    const auto format = static_cast<LineFormat>(round % 3);
    ASSERT_LE(line_of(format, table, random(), random() % 600), INT32_MAX);
  }
}

TEST(Layouts, UnknownBuildsHaveNone) {
  const auto is_known = [](std::uint32_t version, bool traces_refs = false) {
    return layout_of({.version = version, .traces_refs = traces_refs, .runtime = LinkAddr{1}})
        .has_value();
  };
  EXPECT_TRUE(is_known(0x03060000));
  EXPECT_TRUE(is_known(0x030B02F0));
  EXPECT_FALSE(is_known(0x03070000, true));
  // No version, 3.5, an alpha, 3.13 without its description, 3.16 and 4.6.
  for (const std::uint32_t version :
       {0, 0x03050000, 0x030C00A1, 0x030D00F0, 0x031000F0, 0x040600F0}) {
    EXPECT_FALSE(is_known(version)) << version;
  }
}

}  // namespace
}  // namespace hpcsample::tracer::python
