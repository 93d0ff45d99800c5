#pragma once

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <array>
#include <cmath>

#include "fnbounds/base/text.hpp"
#include "test/support/known_time.hpp"
#include "test/support/workspace.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::test {

constexpr double kMs = 1000;  // Folded times are in microseconds.

class TracerTest : public testing::Test {
 protected:
  [[nodiscard]] Command profiler(const Command& options = {}) const {
    return Command{hpcsample_path(), "-o", out_} + options;
  }
  [[nodiscard]] Command attacher(pid_t pid, const Command& options = {}) const {
    return profiler(options) + Command{"--attach", std::to_string(pid)};
  }
  /// Runs a program under hpcsample, and expects it to succeed.
  Result profile(const Command& options, const Command& program) const {
    Result result = run(profiler(options) + program);
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
    return result;
  }
  /// Root's perf events see more than a user's.
  Result profile_as_user(const Command& options, const std::string& name,
                         const Command& arguments = {}) const {
    Result result = run(Command{temp_.install_hpcsample(), "-o", out_} + options +
                            Command{temp_.copy(target_path(name))} + arguments,
                        {.as_user = true});
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
    return result;
  }
  [[nodiscard]] testing::AssertionResult has_time(const Folded& profile, const std::string& frames,
                                                  double truth, double tolerance = 0.05) const {
    return has_known_time(out_, profile, frames, truth, tolerance);
  }
  [[nodiscard]] Folded cpu() const { return Folded::of(out_, {"--metric", "CPUTIME"}); }
  [[nodiscard]] Folded wall() const { return Folded::of(out_, {"--metric", "REALTIME"}); }

  TempDir temp_;
  const std::string out_ = temp_ / "measurements";
};

inline Command target(const std::string& name, const Command& arguments = {}) {
  return Command{target_path(name)} + arguments;
}

inline Command at_hertz(int rate) {
  const std::string suffix = "@f" + std::to_string(rate);
  return {"-e", "CPUTIME" + suffix, "-e", "REALTIME" + suffix};
}

/// For the tests of what a stop does.
inline Command by_stops(int rate) { return at_hertz(rate) + Command{"--sampler", "ptrace"}; }

/// As a container's seccomp filter does, for the caller and all that it starts.
inline void forbid_call(unsigned number) {
  std::array<sock_filter, 4> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{static_cast<unsigned short>(rules.size()), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

/// The number that follows `label` in `text`.
inline double figure(const std::string& text, const std::string& label) {
  const std::size_t start = text.find(label);
  if (start == std::string::npos) throw std::runtime_error("no '" + label + "' in: " + text);
  return std::stod(text.substr(start + label.size()));
}

inline testing::AssertionResult mentions(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

inline tracer::TaskStatus status_of(pid_t tid) {
  return tracer::read_status(tid).value_or(tracer::TaskStatus{.state = 'X'});
}

inline void await_traced(pid_t tid) {
  await("a tracer", [&] { return status_of(tid).tracer != 0; });
}

inline void await_untraced(pid_t tid) {
  await("the tracer's end", [&] { return status_of(tid).tracer == 0; });
}

inline void await_state(pid_t tid, std::string_view states) {
  await("state " + std::string(states),
        [&] { return states.find(status_of(tid).state) != std::string_view::npos; });
}

/// Waits until `until_told` or its like has worked for `ms` more.
inline void await_more_work(const Child& worker, int ms) {
  const std::string text = worker.out();
  const std::size_t last = text.rfind("worked ");
  const int so_far = last == std::string::npos ? 0 : std::stoi(text.substr(last + 7));
  worker.await_line("worked " + std::to_string(so_far + 100 + ms) + " ms");
}

}  // namespace hpcsample::test
