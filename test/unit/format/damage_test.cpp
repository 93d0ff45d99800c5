// No damage to a file passes without a word.

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <filesystem>
#include <fstream>

#include "fnbounds/base/error.hpp"
#include "output/format/losses.hpp"
#include "output/format/reader.hpp"
#include "output/format/trace.hpp"
#include "output/format/writer.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::output {
namespace {

Profile small_profile(FileVersion version) {
  return {.version = version,
          .program_name = "version 1;check 00000000;",
          .extras = ProfileExtras{.host_name = "node"},
          .modules = {{.path = "/bin/app"}},
          .metrics = {{.name = "CPUTIME", .is_time = true}},
          .nodes = {{.id = 2, .kind = NodeKind::kRoot},
                    {.id = 4, .kind = NodeKind::kMain},
                    {.address = LinkAddr{0x100}, .id = 7, .parent = 1},
                    {.address = LinkAddr{0x200}, .id = 9, .parent = 1}},
          .values = {{2, 0, 1.5}}};
}

template <typename Read>
bool is_refused(const Read& read) try {
  read();
  return false;
} catch (const Error&) {
  return true;
}

TEST(Damage, EveryFlippedBitOfOurProfilesIsRefused) {
  for (const FileVersion version : {FileVersion::k2, FileVersion::k4}) {
    const std::string whole = encode_profile(small_profile(version));
    ASSERT_NO_THROW(parse_profile(whole, ""));
    for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
      std::string bytes = whole;
      bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
      ASSERT_TRUE(is_refused([&] { parse_profile(bytes, ""); })) << "byte " << bit / 8;
    }
  }
}

TEST(Damage, AProfileWithoutAChecksumIsHeldToItsCounts) {
  Profile profile = small_profile(FileVersion::k4);
  profile.extras.reset();
  const std::string whole = encode_profile(profile);
  ASSERT_NO_THROW(parse_profile(whole, ""));
  const auto with_one_less = [&](std::size_t last_byte_of_count) {
    std::string bytes = whole;
    --bytes[last_byte_of_count];
    return is_refused([&] { parse_profile(bytes, ""); });
  };
  EXPECT_TRUE(with_one_less(27)) << "header pairs";
  EXPECT_TRUE(with_one_less(whole.find("/bin/app") + 8 + 8 + 7)) << "nodes";
  EXPECT_TRUE(with_one_less(whole.size() - 9)) << "the footer's own offset";
}

TEST(Damage, ATraceIsHeldToItsProfile) {
  const test::TempDir folder;
  const std::vector<TraceEntry> entries = {{1000, 7}, {2000, 9}, {3000, 7}};
  const std::string records = encode_trace(entries, FileVersion::k4);
  Profile profile = small_profile(FileVersion::k4);
  profile.trace_end = 3000;
  profile.extras = ProfileExtras{.trace = continued_by({}, records)};
  const auto refuses = [&](const std::string& content) {
    std::ofstream(folder / "a.hpctrace") << trace_header() << content;
    return is_refused([&] { read_trace(folder / "a.hpcrun", profile, [](const TraceRecord&) {}); });
  };
  EXPECT_FALSE(refuses(records));
  for (std::size_t at = 0; at < records.size(); ++at) {
    EXPECT_TRUE(refuses(std::string(records).replace(at, 1, "\x55"))) << at;
    EXPECT_TRUE(refuses(records.substr(0, at))) << at;
  }
  profile.extras = ProfileExtras{.complete = false};
  EXPECT_FALSE(refuses(records.substr(0, 12))) << "a running job appends after its checkpoint";
  profile.extras.reset();  // As hpcrun's.
  EXPECT_FALSE(refuses(records));
  EXPECT_TRUE(refuses(records.substr(0, 24)));
  EXPECT_TRUE(refuses(std::string(records).replace(0, 1, "\x55")));
}

TEST(Damage, AHugeTailIsRefusedWithoutReadingIt) {
  const test::TempDir folder;
  write_profile(folder / "a.hpcrun", small_profile(FileVersion::k4));
  std::filesystem::resize_file(folder / "a.hpcrun", std::uintmax_t{3} << 30);
  rusage before{};
  rusage after{};
  getrusage(RUSAGE_SELF, &before);
  EXPECT_TRUE(is_refused([&] { read_profile(folder / "a.hpcrun"); }));
  getrusage(RUSAGE_SELF, &after);
  EXPECT_LT(after.ru_maxrss - before.ru_maxrss, 100'000) << "KiB";
}

TEST(LossLists, AddUpOverSamplersAndADamagedOneStillCounts) {
  const test::TempDir folder;
  std::filesystem::create_directory(folder / "hpcsample");
  const auto write = [&](const std::string& name, const std::vector<std::string>& details) {
    Loss loss{std::string(loss_key(LossCause::kUntraced)), details.size()};
    for (const std::string& detail : details) loss.add_detail(detail);
    std::ofstream(folder / "hpcsample/" + name + ".losses") << encode_losses({&loss, 1});
  };
  write("a", {"sudo", "a\tb\n  c"});
  write("b", {"sudo", "gdb", "strace"});
  std::ofstream(folder / "hpcsample/c.losses") << "hpcsample-losses 1\nof_later_release\t1\n";
  std::ofstream(folder / "hpcsample/d.losses") << "hpcsample-losses 1\nuntraced\t";
  const std::vector<Loss> losses = read_losses({folder.path()});
  ASSERT_EQ(losses.size(), 3U);
  EXPECT_TRUE(losses[0].text().ends_with(": sudo; a\\x09b, c; gdb; 5 in all.")) << losses[0].text();
  EXPECT_EQ(losses[1].text(), "Something was lost (of_later_release).");
  EXPECT_EQ(losses[2].cause, "unreadable_list");
}

}  // namespace
}  // namespace hpcsample::output
