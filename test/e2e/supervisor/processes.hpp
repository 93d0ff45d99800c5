#pragma once

#include <gmock/gmock.h>

#include <csignal>

#include "test/e2e/tracer/fixture.hpp"

namespace hpcsample::test {

/// Waits for the first child of `parent` that has this name.
inline pid_t child_named(pid_t parent, const std::string& name) {
  pid_t found = 0;
  await(name, [&] {
    for (const pid_t child : tracer::list_children(parent)) {
      if (found == 0 && status_of(child).name == name) found = child;
    }
    return found != 0;
  });
  return found;
}

inline pid_t sampler_of(const Child& first) { return child_named(first.pid(), "hpcsample"); }

inline pid_t await_ready(const Child& child) { return std::stoi(child.await_line("ready ")); }

inline void await_message(const Child& child, const std::string& part) {
  await(part, [&] { return mentions(child.err(), part); });
}

}  // namespace hpcsample::test
