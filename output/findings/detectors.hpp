#pragma once

#include <vector>

#include "output/findings/findings.hpp"
#include "output/findings/run_facts.hpp"

/// Each adds what it finds to `findings`.
namespace hpcsample::report {

void find_scalar_loops(const RunFacts& run, std::vector<Finding>& findings);
void find_serial_sections(const RunFacts& run, std::vector<Finding>& findings);
void find_imbalance(const RunFacts& run, std::vector<Finding>& findings);
void find_slow_io(const RunFacts& run, std::vector<Finding>& findings);
void find_memory_growth(const RunFacts& run, std::vector<Finding>& findings);
void find_lock_contention(const RunFacts& run, std::vector<Finding>& findings);
void find_oversubscription(const RunFacts& run, std::vector<Finding>& findings);

}  // namespace hpcsample::report
