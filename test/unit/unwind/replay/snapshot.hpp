#pragma once

#include <string>

#include "test/unit/unwind/replay/stepper.hpp"
#include "unwind/stack_copy.hpp"

namespace hpcsample::test {

/// A stopped thread in a form that outlives it, so that a bad stack can become a fixture.
struct SavedStack {
  unwind::Registers registers;
  unwind::StackCopy stack;
  std::vector<tracer::Mapping> mappings;
};

/// The file has a line with its version, the registers, the stack's address, size and bytes, and
/// then the text of /proc/PID/maps. Both throw Error.
void save_stack(const Stepper& program, const std::string& path);
SavedStack load_stack(const std::string& path);

}  // namespace hpcsample::test
