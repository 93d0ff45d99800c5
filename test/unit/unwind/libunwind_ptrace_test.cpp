#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <libunwind-ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <thread>

#include "test/support/workspace.hpp"
#include "test/unit/unwind/replay/module_files.hpp"
#include "test/unit/unwind/replay/stepper.hpp"
#include "test/unit/unwind/replay/toolchain.hpp"
#include "tracer/capture/live_stack.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/ptrace/tracee.hpp"
#include "unwind/ptrace_unwinder.hpp"

namespace hpcsample::test {
namespace {

using PcAndSp = std::pair<std::uint64_t, std::uint64_t>;

struct ReferenceWalk {
  std::vector<PcAndSp> frames;
  bool whole = false;
};

/// libunwind-ptrace as its manual shows it, with nothing of ours. It ends where it would guess.
ReferenceWalk walk_with_libunwind_alone(pid_t task) {
  unw_addr_space_t space = unw_create_addr_space(&_UPT_accessors, 0);
  void* context = _UPT_create(task);
  ReferenceWalk walk;
  unw_cursor_t cursor;
  for (int status = unw_init_remote(&cursor, space, context) == 0 ? 1 : -1; status > 0;) {
    auto& [pc, sp] = walk.frames.emplace_back();
    unw_get_reg(&cursor, UNW_REG_IP, &pc);
    unw_get_reg(&cursor, UNW_REG_SP, &sp);
    if (walk.frames.size() > 1) --pc;
    unw_proc_info_t procedure{};
    if (_UPT_find_proc_info(space, pc, &procedure, 0, context) != 0) break;
    status = unw_step(&cursor);
    walk.whole = status == 0;
  }
  _UPT_destroy(context);
  unw_destroy_addr_space(space);
  return walk;
}

/// Walks stopped threads with our rules, and with libunwind-ptrace as `--unwinder libunwind` does.
class BothWalks {
 public:
  explicit BothWalks(std::chrono::milliseconds patience = kPatience) : ptrace_(patience) {}

  void map(pid_t task) {
    files_.map(tracer::parse_mappings(read_file(tracer::proc_path(task, "maps")).value_or("")));
  }

  /// Returns our frames, once both ways agree on them.
  std::vector<PcAndSp> walk(pid_t task) {
    const unwind::Registers registers =
        tracer::TraceeRegisters::read(task).value_or(tracer::TraceeRegisters{}).for_unwinding();
    stack_.begin(memory_, task, registers.sp(), 0);
    unwind::StackRanges ranges;
    unwinder_.walk(registers, stack_, files_, {}, path_, {.ranges = &ranges});
    CallPath theirs;
    ptrace_.begin(task);
    unwinder_.walk(registers, stack_, files_, {.libunwind_only = true}, theirs,
                   {.ptrace = &ptrace_});
    EXPECT_EQ(theirs.frames, path_.frames) << files_.describe(theirs) << '\n' << described();
    EXPECT_EQ(theirs.end, path_.end) << described();
    steps_ += path_.frames.size() - 1;

    std::vector<PcAndSp> frames;
    for (std::size_t i = 0; i < path_.frames.size(); ++i) {
      frames.emplace_back(files_.runtime_address(path_.frames[i]),
                          i == 0 ? registers.sp() : raw(ranges.at(i - 1).end));
    }
    return frames;
  }

  [[nodiscard]] std::string described() const { return files_.describe(path_); }
  [[nodiscard]] bool whole() const { return path_.end == WalkEnd::kBase; }
  [[nodiscard]] const unwind::PtraceUnwinder::Counts& counts() const { return ptrace_.counts(); }
  /// Of all steps so far. A walk takes over where libunwind-ptrace fails, which would hide a fault.
  [[nodiscard]] double share_by_ptrace() const {
    return static_cast<double>(counts().steps) / static_cast<double>(steps_);
  }

 private:
  ModuleFiles files_;
  tracer::ProcessMemory memory_{UniqueFd()};
  tracer::LiveStack stack_;
  unwind::Unwinder unwinder_;
  unwind::PtraceUnwinder ptrace_;
  CallPath path_;
  std::size_t steps_ = 0;
};

constexpr int kStops = 200;

/// Calls `at_stop` at kStops moments of `command`, which has to outlast them.
void stop_repeatedly(const Command& command, const std::function<void(pid_t)>& at_stop) {
  const Child child(command);
  const pid_t pid = child.pid();
  await("the program to get going", [&] {
    const std::string schedule = read_file(tracer::proc_path(pid, "schedstat")).value_or("0");
    return std::chrono::nanoseconds(std::stoll(schedule)) > std::chrono::milliseconds(50);
  });
  const tracer::Tracee tracee(pid);
  for (int stop = 0; stop < kStops && !testing::Test::HasFailure(); ++stop) {
    int status = 0;
    ASSERT_TRUE(tracee.seize() == 0 && tracee.interrupt());
    ASSERT_TRUE(waitpid(pid, &status, 0) == pid && WIFSTOPPED(status));
    at_stop(pid);
    tracee.detach();
    std::this_thread::sleep_for(std::chrono::microseconds(500));  // The sampling period.
  }
}

void expect_agreement_with_reference(const Command& command) {
  BothWalks walks;
  int whole = 0;
  stop_repeatedly(command, [&](pid_t task) {
    walks.map(task);
    std::vector<PcAndSp> ours = walks.walk(task);
    EXPECT_TRUE(walks.whole()) << walks.described();
    const ReferenceWalk reference = walk_with_libunwind_alone(task);
    if (!reference.whole) ours.resize(reference.frames.size());
    EXPECT_EQ(ours, reference.frames) << walks.described();
    whole += reference.whole ? 1 : 0;
  });
  EXPECT_GT(whole, 0.9 * kStops);
  EXPECT_GT(walks.share_by_ptrace(), 0.99);
  EXPECT_GT(walks.counts().own_lookups, 10 * walks.counts().our_lookups);
}

TEST(LibunwindPtrace, AgreesWithOurRulesInAShell) {
  expect_agreement_with_reference(
      {"bash", "-c", "f() { (($1)) && f $(($1 - 1)); }; while :; do f 3; done"});
}

TEST(LibunwindPtrace, AgreesWithOurRulesInSqlite) {
  if (!have_program("sqlite3")) GTEST_SKIP() << "sqlite3 is not installed";
  expect_agreement_with_reference(
      {"sqlite3", ":memory:",
       "with recursive n(i) as (select 1 union all select i + 1 from n) "
       "select max(printf('%f', i) like '%x%') from n"});
}

TEST(LibunwindPtrace, GetsOurTablesWhereItFindsNone) {
  const TempDir dir;
  for (const std::string flag : {"-static", "-fuse-ld=lld"}) {
    if (flag != "-static" && !have_program("ld.lld")) GTEST_SKIP() << "lld is not installed";
    BothWalks walks;
    const std::string program = compile("gcc", "reads_clock.c", dir / ("program" + flag), {flag});
    stop_repeatedly({program}, [&](pid_t task) {
      walks.map(task);
      walks.walk(task);
      EXPECT_TRUE(walks.whole()) << walks.described();
    });
    // A static program's PLT has no CFI, but clock_gettime is not called through it.
    EXPECT_GT(walks.share_by_ptrace(), 0.99) << flag;
    EXPECT_GT(walks.counts().our_lookups, 0U) << flag;
  }
}

TEST(LibunwindPtrace, ForgetsTheRulesOfCodeThatWasReplaced) {
  const TempDir dir;
  BothWalks walks;
  // The same instructions at the same addresses, but for the size of one frame.
  for (const std::string size : {"256", "512"}) {
    const std::string program =
        compile("gcc", "interpreter.c", dir / size, {"-static", "-DPADDING=" + size});
    Stepper stepper({program});
    stepper.run_to(program, "leaf");
    walks.map(stepper.pid());
    walks.walk(stepper.pid());
    EXPECT_THAT(walks.described(), testing::EndsWith("main;evaluate;builtin;evaluate;leaf"));
    EXPECT_EQ(walks.share_by_ptrace(), 1.0);
  }
}

TEST(LibunwindPtrace, DoesNotWaitForAFileThatHangs) {
  const TempDir dir;
  const std::string program = compile("gcc", "interpreter.c", dir / "program", {"-static"});
  Stepper stepper({program});
  stepper.run_to(program, "leaf");
  BothWalks walks(std::chrono::milliseconds(200));
  walks.map(stepper.pid());
  // Opening a FIFO waits for a writer. Versions of libunwind differ in which name they take.
  const std::array names = {program, program + " (deleted)"};
  ASSERT_EQ(unlink(program.c_str()), 0);
  for (const std::string& name : names) ASSERT_EQ(mkfifo(name.c_str(), 0600), 0);

  walks.walk(stepper.pid());
  EXPECT_TRUE(walks.whole()) << walks.described();
  EXPECT_EQ(walks.share_by_ptrace(), 1.0);
  await("the lookup to hang in its open", [&] {
    return std::any_of(names.begin(), names.end(), [](const std::string& name) {
      return static_cast<bool>(UniqueFd(open(name.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC)));
    });
  });
}

}  // namespace
}  // namespace hpcsample::test
