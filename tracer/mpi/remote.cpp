#include "tracer/mpi/remote.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <deque>

#include "fnbounds/base/text.hpp"
#include "tracer/mpi/environment.hpp"
#include "tracer/mpi/host_process.hpp"

namespace hpcsample::mpi {
namespace {

using Words = std::vector<std::string>;
using SteadyClock = std::chrono::steady_clock;

constexpr std::chrono::seconds kTimeToWrite{30};

Words own_command(const RemoteRun& run, const HostPart& part) {
  Words words;
  const Environment environment = Environment::own();
  for (const std::string& entry : environment.entries()) {
    if (entry.starts_with("HPCRUN_") || entry.starts_with("HPCSAMPLE_")) words.push_back(entry);
  }
  if (!words.empty()) words.insert(words.begin(), "env");
  words.push_back(read_link("/proc/self/exe").value_or("hpcsample"));
  words.insert(words.end(), run.arguments.begin(), run.arguments.end());
  words.insert(words.end(), {"--host-part", encode(part)});
  return words;
}

Words command_for(const HostPart& part, const Job& job, const RemoteRun& run) {
  Words inner = own_command(run, part);
  if (part.host.empty()) return inner;
  Words command;
  if (run.shell.empty() && !job.slurm_job.empty()) {
    // What the job's own steps were told about their streams would garble a host's answer.
    command = {"env", "-uSLURM_LABELIO", "-uSLURM_STDINMODE", "-uSLURM_STDOUTMODE",
               "-uSLURM_STDERRMODE"};
    // Before Slurm 22.05 --overlap shares only CPUs, so the step must ask for nothing else.
    command.insert(command.end(),
                   {"srun", "--overlap", "--whole", "--mem=0", "--gres=none",
                    "--jobid=" + job.slurm_job, "--nodes=1", "--ntasks=1", "--mpi=none",
                    "--nodelist=" + part.host, "--unbuffered", "--cpu-bind=none"});
  } else {
    command = run.shell.empty() ? Words{"ssh", "-xT", "-oBatchMode=yes", "-oConnectTimeout=20"}
                                : Words{"/bin/sh", "-c", run.shell + " \"$@\"", "sh"};
    command.push_back(part.host);
    // As with ssh, a shell on the host joins the words and parses them again.
    for (std::string& word : inner) word = shell_quoted(word);
  }
  command.insert(command.end(), inner.begin(), inner.end());
  return command;
}

void allow_most_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// Unblocks SIGCHLD and the signals that ask for an end, and returns them.
std::vector<int> unblock_awaited_signals() {
  std::vector<int> signals = {SIGCHLD, SIGINT, SIGTERM};
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) signals.push_back(SIGHUP);  // As under nohup.
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  return signals;
}

class Hosts {
 public:
  void start(std::string host, const Words& command, const Notify& notify) {
    hosts_.emplace_back(loop_, std::move(host), command, lifeline_.reading.get(), notify);
  }

  std::vector<HostOutcome> await(std::optional<std::chrono::nanoseconds> patience) {
    if (patience) deadline_.at(SteadyClock::now() + *patience, [this] { tell_to_end(); });
    while (std::any_of(hosts_.begin(), hosts_.end(), std::mem_fn(&HostProcess::running))) {
      loop_.run();
    }
    std::vector<HostOutcome> outcomes;
    outcomes.reserve(hosts_.size());
    for (const HostProcess& host : hosts_) {
      outcomes.push_back({host.host(), host.output(), host.failed()});
    }
    return outcomes;
  }

 private:
  void on_signal(int signal) {
    // timeout(1) and batch systems send one request twice, to the process and to its group.
    constexpr std::chrono::seconds kEcho{1};
    if (signal == SIGCHLD) {
      for (HostProcess& host : hosts_) host.notice_end();
      loop_.stop();
    } else if (lifeline_.writing) {
      tell_to_end();
    } else if (SteadyClock::now() > told_to_end_ + kEcho) {
      give_up();
    }
  }

  void tell_to_end() {
    lifeline_.writing.reset();
    told_to_end_ = SteadyClock::now();
    deadline_.at(told_to_end_ + kTimeToWrite, [this] { give_up(); });
  }

  void give_up() {
    for (HostProcess& host : hosts_) host.give_up("it did not answer");
    loop_.stop();
  }

  tracer::EventLoop loop_;
  tracer::SignalWatch signals_{loop_, unblock_awaited_signals(),
                               [this](int signal) { on_signal(signal); }};
  tracer::Timer deadline_{loop_};
  Pipe lifeline_ = make_pipe();
  SteadyClock::time_point told_to_end_;
  std::deque<HostProcess> hosts_;
};

}  // namespace

std::vector<HostOutcome> run_on_hosts(const Job& job, const RemoteRun& run, const Notify& notify) {
  allow_most_open_files();
  std::vector<HostPart> parts = job.remote;
  if (!job.local.empty()) parts.insert(parts.begin(), HostPart{.ranks = job.local});
  Hosts hosts;
  for (const HostPart& part : parts) {
    hosts.start(part.host.empty() ? printable(this_host_name()) : part.host,
                command_for(part, job, run), notify);
  }
  return hosts.await(run.patience);
}

}  // namespace hpcsample::mpi
