#include "tracer/proc/refusal.hpp"

#include <linux/capability.h>
#include <pwd.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::tracer {
namespace {

struct Reason {
  std::string cause;
  std::string remedy;
};

constexpr const char* kLaunchInstead =
    "start the program under hpcsample instead: hpcsample COMMAND";

std::string user_name(uid_t uid) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> storage{};
  getpwuid_r(uid, &entry, storage.data(), storage.size(), &found);
  return found != nullptr ? printable(entry.pw_name) : std::to_string(uid);
}

bool descends_from_us(pid_t pid) {
  for (auto status = read_status(pid); status; status = read_status(status->parent)) {
    if (status->parent == getpid()) return true;
  }
  return false;
}

/// The checks that CAP_SYS_PTRACE would lift, in the kernel's order.
std::optional<Reason> lack_of_privilege(const RefusalFacts& facts, const TaskStatus& target) {
  const TaskStatus& self = facts.self;
  if (target.real_uid != self.real_uid) {
    return Reason{"it belongs to another user, " + user_name(target.real_uid),
                  self.effective_uid == 0
                      ? "root lacks CAP_SYS_PTRACE here: run hpcsample as that user, or start the "
                        "container with --cap-add SYS_PTRACE"
                      : "run hpcsample as that user"};
  }
  if (target.effective_uid != self.real_uid) {
    return Reason{"it is a set-uid program, running as " + user_name(target.effective_uid),
                  "attach to one of its unprivileged children instead"};
  }
  if (target.real_gid != self.real_gid || target.effective_gid != self.real_gid) {
    return Reason{"it runs under another group, " + std::to_string(target.effective_gid),
                  "switch to that group with newgrp or sg, then try again"};
  }
  if ((target.permitted_capabilities & ~self.permitted_capabilities) != 0) {
    return Reason{"it holds capabilities that hpcsample lacks",
                  "run hpcsample with CAP_SYS_PTRACE (in a container: --cap-add SYS_PTRACE)"};
  }
  if (!facts.dumpable) {
    return Reason{
        "it is not dumpable (it called prctl(PR_SET_DUMPABLE, 0), changed its user, or "
        "its file is unreadable)",
        kLaunchInstead};
  }
  if (facts.yama_scope == 1 && !facts.is_descendant) {
    return Reason{"Yama lets a process trace only its descendants (kernel.yama.ptrace_scope is 1)",
                  std::string(kLaunchInstead) + ", or ask an administrator to set it to 0"};
  }
  if (facts.yama_scope == 2) {
    return Reason{"Yama reserves ptrace for administrators (kernel.yama.ptrace_scope is 2)",
                  "ask an administrator to lower it, or to grant CAP_SYS_PTRACE"};
  }
  return std::nullopt;
}

Reason find_reason(const RefusalFacts& facts) {
  if (!facts.target || facts.error == ESRCH) {
    return {"there is no such process",
            "check the id with ps, on the host and in the container where the program runs"};
  }
  const TaskStatus& target = *facts.target;
  if (target.is_dead()) return {"it has already exited", "check the id with ps"};
  if (target.kernel_thread) return {"it is a kernel thread", "check the id with ps"};
  if (target.process == facts.self.process) return {"that is hpcsample itself", "check the id"};
  if (target.tracer != 0) {
    const auto& tracer = facts.its_tracer;
    return {"process " + std::to_string(tracer ? tracer->process : target.tracer) +
                (tracer ? " (" + printable(tracer->name) + ")" : "") + " is already tracing it",
            "detach that debugger or profiler, then try again"};
  }
  if ((facts.self.effective_capabilities >> CAP_SYS_PTRACE & 1) == 0) {
    if (auto reason = lack_of_privilege(facts, target)) return *reason;
  }
  if (facts.yama_scope == 3) {
    return {"Yama forbids ptrace (kernel.yama.ptrace_scope is 3)",
            "ask an administrator to lower it, which takes a reboot"};
  }
  if (facts.self.seccomp) {
    return {"a seccomp filter, as containers set, forbids ptrace",
            "start the container with --cap-add SYS_PTRACE, or with a profile that allows ptrace"};
  }
  return {errno_text(facts.error),
          "a security module (SELinux, AppArmor) may forbid ptrace: see the kernel's log"};
}

}  // namespace

RefusalFacts gather_refusal_facts(pid_t pid, int error) {
  RefusalFacts facts{.pid = pid,
                     .error = error,
                     .target = read_status(pid),
                     .self = read_status(getpid()).value_or(TaskStatus{}),
                     .is_descendant = descends_from_us(pid)};
  if (facts.target) {
    if (const auto thread = read_status(facts.target->tracer)) {
      facts.its_tracer = read_status(thread->process);
    }
    // The kernel gives the files of a process that is not dumpable to root.
    struct stat file {};
    facts.dumpable = stat(proc_path(pid, "mem").c_str(), &file) != 0 ||
                     file.st_uid == facts.target->effective_uid;
  }
  if (const auto scope = read_file("/proc/sys/kernel/yama/ptrace_scope")) {
    facts.yama_scope = parse_integer<int>(scope->substr(0, 1));
  }
  return facts;
}

Error explain_refusal(const RefusalFacts& facts) {
  const Reason reason = find_reason(facts);
  return {"trace process " + std::to_string(facts.pid), reason.cause, reason.remedy, facts.error};
}

}  // namespace hpcsample::tracer
