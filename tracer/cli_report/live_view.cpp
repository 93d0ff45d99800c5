#include "tracer/cli_report/live_view.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <deque>
#include <list>
#include <sstream>

#include "fnbounds/base/error.hpp"
#include "output/format/live_request.hpp"
#include "output/format/reader.hpp"
#include "output/terminal/live.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli_report/destination.hpp"
#include "tracer/cli_report/live_terminal.hpp"

namespace hpcsample::tracer {
namespace {

using LiveClock = std::chrono::steady_clock;

constexpr std::chrono::seconds kFrameInterval{1};
constexpr std::chrono::milliseconds kFirstFrameInterval{250};
constexpr std::chrono::nanoseconds kShownTime = std::chrono::seconds(3);
/// Checkpoints that lie further apart tell less about the present than the last slices do.
constexpr std::chrono::nanoseconds kLongestDifference = std::chrono::seconds(12);
constexpr std::chrono::seconds kNoticeableSilence{5};
/// Twice the longest time between two checkpoints.
constexpr std::chrono::minutes kSilenceOfTheDead{9};

/// In a long run a slice has minutes, so a frame is the difference of two checkpoints wherever
/// there are two.
class LiveView {
 public:
  LiveView(const std::vector<std::string>& directories, const SharedOptions& options,
           int session_fd)
      : directories_(directories),
        options_(options),
        is_companion_(session_fd >= 0),
        terminal_(session_fd) {
    for (const std::string& directory : directories) requests_.emplace_back(directory);
  }

  /// Returns why it ended, unless that is because the job did.
  std::optional<LiveTerminal::End> run() {
    for (;;) {
      const LiveClock::time_point began = LiveClock::now();
      const bool running = is_running();
      // Until the attach has begun, the directory is missing or holds an earlier run.
      if (running || has_run_ || !is_companion_) refresh(running);
      if (!running && (has_run_ || !is_companion_)) return std::nullopt;
      has_run_ = has_run_ || running;
      if (running && began - changed_ > kSilenceOfTheDead) {
        throw Error("follow the job",
                    "it has written nothing for 9 minutes, so it was killed or hangs",
                    "Without --live, the report shows its last checkpoint.");
      }
      const LiveClock::time_point now = LiveClock::now();
      const LiveClock::duration interval = frame_ ? kFrameInterval : kFirstFrameInterval;
      // A large job takes long to read, and then gets no more than half of a CPU.
      if (const auto end = terminal_.wait(std::max(began + interval, now + (now - began)))) {
        return end;
      }
    }
  }

 private:
  [[nodiscard]] bool is_running() const {
    return std::any_of(directories_.begin(), directories_.end(), [](const std::string& directory) {
      output::Peers alone;
      const output::OpenMeasurement packs(directory, alone);
      return !output::list_unfinished_marks(directory).empty();
    });
  }

  [[nodiscard]] report::LiveTotals read(const report::WindowRequest& window) const {
    report::LoadOptions how{options_.selection};
    how.selection.window = window;
    const report::Dataset data = report::load(directories_, how);
    return report::LiveTotals::of(data, data.choose_metric(options_.metric));
  }

  [[nodiscard]] report::LiveTotals latest_part(const report::LiveTotals& whole) {
    const auto age = [&](const report::LiveTotals& earlier) {
      return std::chrono::nanoseconds(whole.span.end - earlier.span.end);
    };
    while (!earlier_.empty() && (age(earlier_.front()) > kLongestDifference ||
                                 (earlier_.size() > 1 && age(earlier_[1]) >= kShownTime * 5 / 6))) {
      earlier_.pop_front();
    }
    if (!earlier_.empty()) return whole.since(earlier_.front());
    try {
      return read({.last = kShownTime});
    } catch (const Error&) {
      return whole;  // It has no slices.
    }
  }

  /// Whether there is a new frame.
  bool read_frame(bool running) {
    report::LiveTotals whole;
    try {
      whole = read({});
    } catch (const Error& error) {
      if (!running) throw;
      // What is selected may be yet to start, or to write its first checkpoint.
      waiting_for_ = error.what();
      return false;
    }
    if (running && whole.activities.total() == 0) return false;
    if (!earlier_.empty() && whole.span.end <= earlier_.back().span.end) return false;
    frame_ = latest_part(whole);
    earlier_.push_back(std::move(whole));
    changed_ = LiveClock::now();
    return true;
  }

  void refresh(bool running) {
    bool asks = true;
    for (output::LiveRequest& request : requests_) asks = (!running || request.renew()) && asks;
    const bool is_new = read_frame(running);
    const auto silence =
        std::chrono::duration_cast<std::chrono::seconds>(LiveClock::now() - changed_);
    if (!frame_ && silence >= kNoticeableSilence && !std::exchange(explained_, true)) {
      cli::say("waiting for a checkpoint" + (waiting_for_.empty() ? "" : ": " + waiting_for_));
    }
    if (!frame_ || (!is_new && running && !terminal_.is_terminal())) return;
    std::string status = terminal_.is_terminal() ? "q leaves." : "";
    if (!running) {
      status = "The run has ended.";
    } else if (!asks) {
      status = "The directory cannot be written, so only the usual checkpoints are seen.";
    } else if (silence >= kNoticeableSilence) {
      status = fmt::format("No new checkpoint for {} s. q leaves.", silence.count());
    }
    std::ostringstream text;
    report::print_live_frame(*frame_, status, chosen_style(options_), terminal_.rows(), text);
    terminal_.show(text.str());
  }

  const std::vector<std::string>& directories_;
  const SharedOptions& options_;
  const bool is_companion_;
  LiveTerminal terminal_;
  std::list<output::LiveRequest> requests_;
  std::deque<report::LiveTotals> earlier_;  // Whole checkpoints, the oldest first.
  std::optional<report::LiveTotals> frame_;
  LiveClock::time_point changed_ = LiveClock::now();
  std::string waiting_for_;
  bool has_run_ = false;
  bool explained_ = false;
};

[[noreturn]] void be_companion(const std::string& directory, int session_fd, pid_t attacher) {
  try {
    const std::vector<std::string> directories = {directory};
    const SharedOptions options;
    const auto end = LiveView(directories, options, session_fd).run();
    if (end == LiveTerminal::End::kLeft && getppid() == attacher) kill(attacher, SIGTERM);
  } catch (const std::exception& error) {
    cli::say(error.what());
  }
  _exit(0);
}

}  // namespace

void show_live(const std::vector<std::string>& directories, const SharedOptions& options,
               report::View view) {
  if (view != report::View::kSummary || !is_standard_output(options.output) ||
      chosen_format(options) != "text") {
    throw Error(
        "show a live view", "it is one kind of text, on standard output",
        "Leave out --view, --format and -o. A pipe or > gets a plain block for each frame.");
  }
  if (options.selection.window.is_set()) {
    throw Error("show a live view", "it always shows the last few seconds",
                "Leave out --from and --to, or else --live.");
  }
  LiveView(directories, options, -1).run();
}

LiveCompanion::LiveCompanion(const std::string& directory) {
  Pipe pipe = make_pipe();
  const pid_t attacher = getpid();
  pid_ = fork();
  if (pid_ < 0) throw Error::from_errno("start the live view", errno);
  if (pid_ == 0) {
    pipe.writing.reset();
    be_companion(directory, pipe.reading.get(), attacher);
  }
  session_ = std::move(pipe.writing);
}

LiveCompanion::~LiveCompanion() {
  session_.reset();
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

}  // namespace hpcsample::tracer
