#pragma once

#include <optional>

#include "fnbounds/base/error.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {

/// Everything that bears on why the kernel refused PTRACE_SEIZE.
struct RefusalFacts {
  pid_t pid = 0;
  int error = 0;
  std::optional<TaskStatus> target;
  std::optional<TaskStatus> its_tracer;
  TaskStatus self;
  bool dumpable = true;
  bool is_descendant = false;
  std::optional<int> yama_scope;  ///< Unset on kernels without Yama.
};

RefusalFacts gather_refusal_facts(pid_t pid, int error);

/// Names the real cause and the remedy.
Error explain_refusal(const RefusalFacts& facts);

}  // namespace hpcsample::tracer
