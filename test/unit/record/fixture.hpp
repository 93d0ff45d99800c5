#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <mutex>

#include "fnbounds/function_table.hpp"
#include "output/format/reader.hpp"
#include "output/format/trace.hpp"
#include "output/record/measurement.hpp"
#include "test/support/child.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::output {

using PathValues = std::map<std::string, double>;

/// A run of `/bin/app`, in whose one module function number N starts at N * 0x100.
class Recording : public testing::Test {
 protected:
  static constexpr pid_t kPid = 4242;

  void start() {
    measurement_.reset();
    if (settings_.directory.empty()) settings_.directory = directory_;
    measurement_ = std::make_unique<Measurement>(settings_, run_, [this](const std::string& text) {
      const std::lock_guard lock(mutex_);
      messages_.push_back(text);
    });
    measurement_->add_module({.id = ModuleId{1}, .path = "/bin/app"});
  }

  std::shared_ptr<ProcessRecorder> begin_process(std::optional<int> rank = {}) {
    return measurement_->begin_process({kPid, 1, "/bin/app", {"app", "a b"}, rank});
  }

  /// Outermost first.
  static CallPath path_of(const std::vector<std::uint64_t>& functions,
                          WalkEnd end = WalkEnd::kBase) {
    CallPath path{.end = end};
    for (auto function = functions.rbegin(); function != functions.rend(); ++function) {
      path.frames.push_back({ModuleId{1}, FrameKind::kNative, LinkAddr{*function << 8 | 4},
                             LinkAddr{*function << 8}});
    }
    return path;
  }

  static void add(ThreadRecorder& thread, const CallPath& path, double seconds = 1) {
    const MetricValue value{0, seconds};
    thread.add({.path = path, .values = {&value, 1}, .time = std::chrono::system_clock::now()});
  }

  /// As "main;1;2", with functions by number.
  static std::string text_of(const Profile& profile, std::uint32_t index) {
    const std::array<const char*, 7> kinds = {"", "", "main", "thread", "partial", "gap", "?"};
    std::string text;
    for (; index != 0; index = profile.nodes[index].parent) {
      const ProfileNode& node = profile.nodes[index];
      const bool is_frame = node.kind == NodeKind::kFrame;
      text.insert(0, ";").insert(
          1, is_frame ? std::to_string(raw(node.address) >> 8) : kinds[raw(node.kind)]);
    }
    return text.substr(1);
  }

  /// Over the whole directory.
  [[nodiscard]] PathValues values(std::uint32_t metric = 0) const {
    PathValues values;
    for (const std::string& path : list_profiles(directory_)) {
      const Profile profile = read_profile(path);
      for (const NodeValue& value : profile.values) {
        if (value.metric == metric) values[text_of(profile, value.node)] += value.value;
      }
    }
    return values;
  }

  /// Checks that the records are in order, and that the profile has the node of each.
  static std::vector<std::string> trace_of(const std::string& path) {
    const Profile profile = read_profile(path);
    std::vector<std::string> contexts;
    std::uint64_t last = profile.trace_begin;
    read_trace(path, profile, [&](const TraceRecord& record) {
      EXPECT_LE(std::exchange(last, record.time), record.time);
      EXPECT_EQ(profile.nodes[record.node].id % 2, 1U);
      contexts.push_back(text_of(profile, record.node));
    });
    EXPECT_EQ(last, profile.trace_end);
    EXPECT_EQ(std::filesystem::file_size(path.substr(0, path.size() - 3) + "trace"),
              32 + 12 * contexts.size());
    return contexts;
  }

  /// Without the host id, which differs between machines.
  [[nodiscard]] std::vector<std::string> file_names() const {
    std::vector<std::string> names;
    for (const std::string& path : test::files_in(directory_, "")) {
      if (std::filesystem::is_directory(path)) continue;
      names.push_back(path.substr(directory_.size() + 1).erase(sizeof "app-000000-000", 9));
    }
    return names;
  }

  void await_checkpoint(const PathValues& expected) {
    measurement_->request_checkpoint();
    test::await("a checkpoint", [&] { return values() == expected; });
  }

  std::vector<std::string> messages() {
    const std::lock_guard lock(mutex_);
    return messages_;
  }

  const test::TempDir folder_;
  const std::string directory_ = folder_ / "m";
  RecordSettings settings_;
  RunInfo run_{.program = "app", .metrics = {{.name = "CPUTIME"}, {.name = "REALTIME"}}};
  std::mutex mutex_;
  std::vector<std::string> messages_;
  std::unique_ptr<Measurement> measurement_;
};

inline constexpr ThreadInfo kMainThread{.tid = 4242, .is_main = true};
using Names = std::vector<std::string>;

}  // namespace hpcsample::output
