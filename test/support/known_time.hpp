#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "fnbounds/base/file.hpp"
#include "test/support/folded.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {

/// The numbers that follow `label` in the logs of a measurement directory.
inline std::vector<double> logged(const std::string& directory, const std::string& label) {
  std::vector<double> figures;
  for (const std::string& log : files_in(directory, ".log")) {
    const std::string text = read_file(log).value_or("");
    for (std::size_t at = 0; (at = text.find(label, at)) != std::string::npos;) {
      at += label.size();
      figures.push_back(std::stod(text.substr(at)));
    }
  }
  return figures;
}

/// Whether `frames` have their true time, in microseconds, to within the share `tolerance`.
///
/// No sampler can place the edge of a phase more finely than its polls are spaced. So if the
/// machine kept the tracer from polling, which the log then says, the longest such gap is allowed
/// on top, and as much again may have been recorded as not sampled. But never more than 50 ms or a
/// quarter of the truth, so that a sampler that stalls fails.
inline testing::AssertionResult has_known_time(const std::string& directory, const Folded& profile,
                                               const std::string& frames, double truth,
                                               double tolerance) {
  const std::vector<double> gaps = logged(directory, "longest gap in ms: ");
  const double logged_gap = gaps.empty() ? 0 : 1000 * *std::max_element(gaps.begin(), gaps.end());
  const double gap = std::min({logged_gap, 50e3, truth / 4});
  const double found = profile.under(frames);
  const double unclaimed = std::min(profile.under("<not sampled>"), gap);
  const double margin = tolerance * truth + gap;
  if (found <= truth + margin && found + unclaimed >= truth - margin)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << frames << " has " << found << " us, not " << truth
                                     << "; the longest gap was " << logged_gap << "\n"
                                     << profile.text();
}

}  // namespace hpcsample::test
