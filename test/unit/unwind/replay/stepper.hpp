#pragma once

#include <sched.h>

#include "test/support/child.hpp"
#include "tracer/capture/mappings.hpp"
#include "tracer/capture/process_memory.hpp"
#include "unwind/arch/registers.hpp"

namespace hpcsample::test {

/// A program that runs one instruction at a time, from its very first.
class Stepper {
 public:
  explicit Stepper(const Command& command);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper();

  /// False once the program has ended.
  bool step();
  /// Steps to the start of `function` in `program`, which is not relocated. Throws if it ends.
  void run_to(const std::string& program, const std::string& function);

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] const unwind::Registers& registers() const { return registers_; }
  [[nodiscard]] const tracer::ProcessMemory& memory() const { return memory_; }
  [[nodiscard]] std::vector<tracer::Mapping> mappings() const;

 private:
  bool await_stop();
  void read_registers();

  pid_t pid_ = 0;
  cpu_set_t affinity_{};
  unwind::Registers registers_;
  tracer::ProcessMemory memory_{UniqueFd()};
};

}  // namespace hpcsample::test
