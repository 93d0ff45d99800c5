#pragma once

#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// What ran, counting only the threads in the trees.
struct Overview {
  std::string command;  ///< Of the process that did most, or its program's name.
  std::size_t ranks = 0;
  std::size_t processes = 0;  ///< A process counts once, however many programs it ran in turn.
  std::size_t threads = 0;
  std::vector<std::string> hosts;
  std::size_t runs = 0;        ///< Stretches of time in which some process lived; 0 if unknown.
  double elapsed = 0;          ///< Their length in seconds, or else the longest thread's wall time.
  std::size_t unfinished = 0;  ///< Processes whose profile is a checkpoint.
};

Overview overview_of(const Dataset& data);

/// Sentences that every format owes its reader: what is missing, left out or doubtful.
std::vector<std::string> caveats(const Dataset& data);

/// "rank 3", "rank 3 thread 1", "make[4711] thread 2": as short as tells it from the others.
std::vector<std::string> thread_labels(const Dataset& data);
std::string process_label(const ProcessSummary& process);

}  // namespace hpcsample::report
