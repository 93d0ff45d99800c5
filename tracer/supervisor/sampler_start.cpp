#include "tracer/supervisor/sampler_start.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "fnbounds/base/error.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/supervisor/children.hpp"

namespace hpcsample::tracer {
namespace {

/// A terminate handler takes no arguments.
const SamplerChannels::Lower* channel_for_last_words = nullptr;

/// Allocates nothing.
[[noreturn]] void fail_with_last_words() {
  report::Failed failure;
  const auto tell = [&](const char* before, const char* text = "", const char* after = "") {
    std::snprintf(failure.cause.data(), failure.cause.size(), "%s%.*s%s", before,
                  static_cast<int>(std::strcspn(text, "\n")), text, after);
  };
  tell("aborted");
  try {
    if (std::current_exception()) throw;
  } catch (const std::bad_alloc&) {
    tell("ran out of memory (see ulimit -v)");
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::resource_unavailable_try_again) {
      tell("could not start a thread (see ulimit -u and -v)");
    } else {
      tell("failed (", error.what(), ")");
    }
  } catch (const std::exception& error) {
    tell("failed (", error.what(), ")");
  } catch (...) {
    tell("failed");
  }
  channel_for_last_words->send(failure);
  _exit(kOwnFailure);
}

[[noreturn]] void become_sampler(pid_t stand_in, SamplerChannels::Lower& channel,
                                 const std::function<void(SamplerChannels::Lower&)>& body) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != stand_in) _exit(kOwnFailure);
  struct sigaction deaths_only {};
  deaths_only.sa_flags = SA_NOCLDSTOP;  // Otherwise every sample would send a SIGCHLD.
  sigaction(SIGCHLD, &deaths_only, nullptr);
  // The program's threads would be held while a core is written, and it could replace theirs.
  rlimit core{};
  getrlimit(RLIMIT_CORE, &core);
  core.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &core);
  channel_for_last_words = &channel;
  std::set_terminate(fail_with_last_words);
  run_or_terminate([&] {
    try {
      body(channel);
    } catch (const Error& error) {
      if (error.code() == EAGAIN || error.code() == ENOMEM) throw;
      cli::say(error.what());
      channel.send(report::Refused{});
    }
  });
  std::exit(0);
}

}  // namespace

ForkedSampler fork_sampler(const std::function<void(SamplerChannels::Lower&)>& body) {
  SamplerChannels channels = SamplerChannels::make();
  const pid_t stand_in = getpid();
  std::vector<pid_t> older_children = list_children(stand_in, stand_in);
  hear_of_stopped_children();
  const pid_t pid = fork();
  if (pid < 0) throw Error::from_errno("start the sampler", errno);
  if (pid > 0) return {pid, std::move(channels.upper), std::move(older_children)};
  channels.upper.close();
  become_sampler(stand_in, channels.lower, body);
}

void run_or_terminate(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    std::terminate();
  }
}

}  // namespace hpcsample::tracer
