#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <thread>

#include "output/format/input_file.hpp"
#include "output/pack/merged_writer.hpp"
#include "output/pack/pack_store.hpp"
#include "output/pack/unpack.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::output {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;
using Files = std::map<std::string, std::string>;

class Pack : public testing::Test {
 protected:
  [[nodiscard]] std::shared_ptr<HostPack> join(const std::string& host = "n1") const {
    return std::make_shared<HostPack>(directory_, host);
  }
  [[nodiscard]] std::string pack_path() const {
    return test::files_in(directory_ + "/hpcsample", ".hpcpack").at(0);
  }

  /// It does not compress.
  std::string noise(std::size_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random_());
    return bytes;
  }

  /// Sets `faults_`, also to the messages of files that cannot be read.
  Files read_all(const std::string& path) {
    Files files;
    faults_.clear();
    const OpenMeasurement opened(path, peers_);
    for (const std::string& name : opened.file_names(peers_)) {
      try {
        files[name] = read_stored_file(fs::path(path) / name).value_or("gone");
      } catch (const Error& error) {
        faults_.emplace_back(error.what());
      }
    }
    for (const std::string& fault : opened.faults()) faults_.push_back(fault);
    return files;
  }

  static void overwrite(const std::string& path, const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
  }

  test::TempDir temp_;
  const std::string directory_ = temp_ / "m";
  Peers peers_{2};
  std::mt19937 random_{1};
  std::vector<std::string> faults_;
};

TEST_F(Pack, HoldsWhatADirectoryWouldAfterAnyWritesOfSeveralSamplers) {
  std::vector<PackStore> stores;
  for (const char* host : {"n1", "n1", "n1", "n2"}) stores.emplace_back(join(host));
  Files expected;
  for (int step = 1; step <= 600; ++step) {
    const std::size_t writer = random_() % stores.size();
    const std::string name =
        "hpcsample/" + std::to_string(writer) + "." + std::to_string(random_() % 4);
    const std::string bytes =
        noise(random_() % 50 == 0 ? 150'000 : random_() % 3 * (random_() % 900));
    const auto action = random_() % 6;
    if (action == 0) {
      stores[writer].remove(name);
      expected.erase(name);
    } else if (action <= 2) {
      stores[writer].append(name, bytes);
      expected[name] += bytes;
    } else {
      stores[writer].put(name, expected[name] = bytes);
      ASSERT_EQ(read_at(stores[writer].open(name).get(), 0, 1 << 18), bytes);
    }
    if (step % 100 != 0) continue;
    ASSERT_TRUE(read_all(directory_) == expected) << step;
    ASSERT_THAT(faults_, testing::IsEmpty());
  }
}

TEST_F(Pack, OldCheckpointsDoNotPileUp) {
  PackStore store(join());
  const std::string profile = noise(400'000);
  for (std::size_t size = 4000; size <= profile.size(); size += 4000) {
    store.put("a.hpcrun", std::string_view(profile).substr(0, size));
  }
  EXPECT_LT(fs::file_size(pack_path()), 4 * profile.size());  // All of them are 50 times as much.
}

TEST_F(Pack, ATornWriteLosesOnlyItselfWhereverItEnds) {
  PackStore killed(join());
  killed.put("a.hpcrun", "first");
  const std::size_t before = fs::file_size(pack_path());
  killed.put("a.hpcrun", noise(300));
  const std::string whole = read_file(pack_path()).value_or("");
  for (std::size_t size = before + 1; size < whole.size(); size += 7) {
    overwrite(pack_path(), whole.substr(0, size));
    PackStore(join()).put("b.hpcrun", std::string(5000, 'b'));
    ASSERT_EQ(read_all(directory_),
              (Files{{"a.hpcrun", "first"}, {"b.hpcrun", std::string(5000, 'b')}}));
    ASSERT_THAT(faults_, Contains(HasSubstr("torn"))) << size;
  }
}

TEST_F(Pack, DamageIsNeverReadAsContentWithoutAWord) {
  PackStore store(join());
  store.append("a.log", "one");
  store.append("a.log", "two");
  store.put("a.hpcrun", "old");
  store.put("a.hpcrun", "new");
  const Files written = read_all(directory_);
  const std::string whole = read_file(pack_path()).value_or("");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 1 << at % 8;
    overwrite(pack_path(), damaged);
    Files files = read_all(directory_);
    ASSERT_TRUE(files == written || !faults_.empty()) << at;
    ASSERT_THAT(files["a.hpcrun"], testing::AnyOf("new", "old")) << at;
    ASSERT_TRUE(std::string("onetwo").starts_with(files["a.log"])) << at;
  }
}

TEST_F(Pack, AFullDiskKeepsTheLastCheckpointAndLaterWritesGoOn) {
  PackStore store(join());
  store.put("a.hpcrun", "first");
  store.append("a.hpctrace", "one");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{fs::file_size(pack_path()) + 2000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THROW(store.put("a.hpcrun", noise(1900)), Error);
  EXPECT_THROW(store.append("a.hpctrace", noise(3000)), Error);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  store.append("a.hpctrace", "two");
  EXPECT_EQ(read_all(directory_), (Files{{"a.hpcrun", "first"}, {"a.hpctrace", "onetwo"}}));
  EXPECT_THAT(faults_, Contains(HasSubstr("full disk")));
}

TEST_F(Pack, AReaderGetsSomeWholeCheckpointWhileItIsWritten) {
  PackStore store(join());
  store.put("a.hpcrun", std::string(100'000, 'a'));
  const OpenMeasurement opened(directory_, peers_);
  for (char letter = 'b'; letter <= 'z'; ++letter) {
    const std::jthread writer([&] { store.put("a.hpcrun", std::string(100'000, letter)); });
    const std::string bytes = read_stored_file(directory_ + "/a.hpcrun").value_or("?");
    ASSERT_TRUE(bytes == std::string(100'000, bytes.front()));
  }
  EXPECT_THAT(opened.faults(), testing::IsEmpty());
}

TEST_F(Pack, ProfilesOfOneNameFromTwoSamplersAreBothKept) {
  for (const std::string content : {"one", "two"}) {
    PackStore store(join(content));
    store.put("app-0-000-1-7-0.hpcrun", content);
    store.append("app-0-000-1-7-0.hpctrace", content);
  }
  Files files = read_all(directory_);
  EXPECT_EQ(files.size(), 4U);
  EXPECT_NE(files["app-0-000-1-7-0.hpcrun"], files["app-0-000-1-7-100.hpcrun"]);
  EXPECT_EQ(files["app-0-000-1-7-100.hpctrace"], files["app-0-000-1-7-100.hpcrun"]);
}

TEST_F(Pack, ASharedFileGoesToTheFirstClaimantThatStillRuns) {
  EXPECT_EXIT(_exit(join()->claim("hpcsample/f") == HostPack::Claim::kOurs ? 0 : 1),
              testing::ExitedWithCode(0), "");
  const auto first = join();
  const auto second = join();
  EXPECT_EQ(first->claim("hpcsample/f"), HostPack::Claim::kOurs);
  EXPECT_EQ(second->claim("hpcsample/f"), HostPack::Claim::kPending);
  PackStore(first).provide("hpcsample/f", "names");
  EXPECT_EQ(second->claim("hpcsample/f"), HostPack::Claim::kSaved);
  EXPECT_EQ(second->read("hpcsample/f"), "names");

  const auto other_host = join("n2");
  EXPECT_TRUE(first->is_first_host());
  EXPECT_FALSE(other_host->is_first_host());
  EXPECT_TRUE(other_host->first_host_has("hpcsample/f"));
  EXPECT_FALSE(other_host->first_host_has("hpcsample/g"));
}

TEST_F(Pack, AdditionsOfAllHostsAreJoinedOnce) {
  const auto add = [&](const char* host, const std::string& block) {
    join(host)->add_to("hpcsample/f", [&](std::string_view so_far) {
      return so_far.find(block) == std::string_view::npos ? block : "";
    });
  };
  add("n1", "a");
  add("n1", "a");
  add("n2", "a");
  add("n2", "b");
  EXPECT_THAT(read_all(directory_)["hpcsample/f"], testing::AnyOf("ab", "ba"));
}

class Merged : public Pack {
 protected:
  Files write_merged(int count) {
    Files files = {{"hpcsample/later.kind", "of side file"}, {"structs/empty", ""}};
    for (int index = 0; index < count; ++index)
      files[std::to_string(index) + ".hpcrun"] = noise(20);
    PackStore store(join());
    for (const auto& [name, bytes] : files) store.put(name, bytes);
    overwrite(directory_ + "/plain.log", files["plain.log"] = "beside the packs");
    overwrite(directory_ + "/report.html", "no part of the measurement");
    MergedWriter writer(path_, peers_);
    writer.copy(OpenMeasurement(directory_, peers_));
    writer.finish();
    return files;
  }

  const std::string path_ = temp_ / "job.hpcsample";
};

TEST_F(Merged, CarriesEveryFileAndUnpacksToThem) {
  const Files files = write_merged(2000);  // More than one block of the index.
  EXPECT_TRUE(read_all(path_) == files);
  const OpenMeasurement opened(path_, peers_);
  EXPECT_EQ(list_stored_files(path_ + "/hpcsample", ".kind"),
            std::vector{path_ + "/hpcsample/later.kind"});
  EXPECT_EQ(read_stored_file(path_ + "/absent"), std::nullopt);
  const auto wanted = [](const std::string& name) {
    return name.size() != 10 && name.size() != 11;
  };
  EXPECT_THAT(unpack(opened, temp_ / "out", wanted, peers_), testing::IsEmpty());
  Files expected = files;
  std::erase_if(expected, [&](const auto& file) { return !wanted(file.first); });
  EXPECT_TRUE(read_all(temp_ / "out") == expected);
  EXPECT_THROW(unpack(opened, temp_ / "out", wanted, peers_), Error);
}

TEST_F(Merged, NamesEveryDamagedByteAndEveryCut) {
  write_merged(2);
  const std::string whole = read_file(path_).value_or("");
  for (std::size_t at = 0; at < 2 * whole.size(); ++at) {
    std::string damaged = whole.substr(0, at < whole.size() ? whole.size() : at - whole.size());
    if (at < whole.size()) damaged[at] ^= 1 << at % 8;
    overwrite(path_, damaged);
    try {
      read_all(path_);
    } catch (const Error& error) {
      faults_.emplace_back(error.what());
    }
    ASSERT_THAT(faults_, Contains(HasSubstr(path_))) << at;
  }
}

TEST_F(Merged, UnpackingWritesNothingOutsideItsDirectory) {
  PackStore store(join());
  for (const char* name : {"a.hpcrun", "../escaped", "x/../../escaped", "/escaped"})
    store.put(name, "x");
  const auto all = [](const std::string&) { return true; };
  EXPECT_EQ(unpack(OpenMeasurement(directory_, peers_), temp_ / "out", all, peers_).size(), 3U);
  EXPECT_FALSE(fs::exists(temp_ / "escaped"));
  EXPECT_EQ(test::files_in(temp_ / "out", "").size(), 1U);
}

}  // namespace
}  // namespace hpcsample::output
