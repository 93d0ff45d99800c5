#include "tracer/mpi/remote.hpp"

#include <sys/resource.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <thread>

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
    command = {"srun",         "--overlap",      "--whole",    "--jobid=" + job.slurm_job,
               "--nodes=1",    "--ntasks=1",     "--mpi=none", "--nodelist=" + part.host,
               "--unbuffered", "--cpu-bind=none"};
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

/// Turns the signals that ask for an end, and SIGCHLD, into something to poll.
class SignalQueue {
 public:
  SignalQueue() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) sigaddset(&signals, number);
    std::signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before_);
    file_.reset(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  }
  SignalQueue(const SignalQueue&) = delete;
  SignalQueue& operator=(const SignalQueue&) = delete;
  ~SignalQueue() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  [[nodiscard]] int descriptor() const { return file_.get(); }

  [[nodiscard]] bool take_request_to_end() const {
    bool asked = false;
    for (signalfd_siginfo signal{}; read(file_.get(), &signal, sizeof signal) > 0;) {
      asked = asked || signal.ssi_signo != SIGCHLD;
    }
    return asked;
  }

 private:
  sigset_t before_{};
  UniqueFd file_;
};

void allow_most_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// Closing `lifeline` tells all hosts to end.
void supervise_hosts(std::deque<HostProcess>& hosts, const SignalQueue& signals, UniqueFd& lifeline,
                     SteadyClock::time_point deadline) {
  // timeout(1) and batch systems send one request twice, to the process and to its group.
  constexpr std::chrono::seconds kEcho{1};
  SteadyClock::time_point told_to_end;
  while (std::any_of(hosts.begin(), hosts.end(), [](const auto& host) { return host.running(); })) {
    std::vector<pollfd> descriptors = {{signals.descriptor(), POLLIN, 0}};
    for (const HostProcess& host : hosts) host.add_descriptors_to(descriptors);
    poll(descriptors.data(), descriptors.size(), 500);
    const bool asked = signals.take_request_to_end();
    for (HostProcess& host : hosts) host.advance();
    const auto now = SteadyClock::now();
    if (lifeline && (asked || now > deadline)) {
      lifeline.reset();
      told_to_end = now;
    } else if (!lifeline && now > told_to_end + (asked ? kEcho : kTimeToWrite)) {
      for (HostProcess& host : hosts) host.give_up("it did not answer");
    }
  }
}

}  // namespace

std::vector<HostOutcome> run_on_hosts(const Job& job, const RemoteRun& run, const Notify& notify) {
  allow_most_open_files();
  const SignalQueue signals;
  Pipe lifeline = make_pipe();
  std::vector<HostPart> parts = job.remote;
  if (!job.local.empty()) parts.insert(parts.begin(), HostPart{.ranks = job.local});
  std::deque<HostProcess> hosts;
  for (const HostPart& part : parts) {
    hosts.emplace_back(part.host.empty() ? printable(this_host_name()) : part.host,
                       command_for(part, job, run), lifeline.reading.get(), notify);
  }
  supervise_hosts(
      hosts, signals, lifeline.writing,
      run.patience ? SteadyClock::now() + *run.patience : SteadyClock::time_point::max());
  std::vector<HostOutcome> outcomes;
  outcomes.reserve(hosts.size());
  for (const HostProcess& host : hosts)
    outcomes.push_back({host.host(), host.output(), host.failed()});
  return outcomes;
}

void terminate_when_input_ends() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread([] {
    // ssh may have made the shared pipe non-blocking.
    pollfd input{STDIN_FILENO, POLLIN, 0};
    for (char byte = 0; poll(&input, 1, -1) >= 0 || errno == EINTR;) {
      const ssize_t count = read(STDIN_FILENO, &byte, 1);
      if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) break;
    }
    kill(getpid(), SIGTERM);
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace hpcsample::mpi
