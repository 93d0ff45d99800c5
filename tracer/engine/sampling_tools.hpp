#pragma once

#include <functional>
#include <vector>

#include "tracer/engine/run.hpp"
#include "tracer/python/provider.hpp"
#include "tracer/samples/sample_queue.hpp"

namespace hpcsample::tracer {

/// What a tracing thread lends to the samplers of its tracees.
struct SamplingTools {
  SamplingTools(Run& shared, std::function<void()> ask_for_tick)
      : run(shared), rouse(std::move(ask_for_tick)), walker(shared.library) {
    python::add_python_frames(walker, shared.library, shared.options.capture.python);
  }

  /// An empty stack to walk into.
  SharedStack new_stack(std::size_t expected_depth) const {
    auto stack = std::make_shared<SampledStack>();
    stack->path.frames.reserve(expected_depth + 8);
    return stack;
  }
  void finish_walks_of_ended(bool give_up) {
    std::erase_if(ended, [&](const auto& queue) { return queue->finish_walks(walker, give_up); });
  }

  Run& run;
  const std::function<void()> rouse;  ///< Asks for a tick soon, from any thread.
  StackWalker walker;
  /// Of threads that have ended while their walks waited for a module.
  std::vector<std::unique_ptr<SampleQueue>> ended;
};

}  // namespace hpcsample::tracer
