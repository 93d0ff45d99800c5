#pragma once

#include <cstdlib>
#include <string_view>
#include <vector>

namespace hpcsample::fuzz {

/// Gives any bytes to one parser. It may throw Error, and catches whatever else the parser
/// declares.
struct Target {
  std::string_view name;
  void (*parse)(std::string_view input);
};

/// For the files of a measurement.
std::vector<Target> measurement_targets();
/// For what is read from a profiled process, from /proc and from the command line.
std::vector<Target> process_targets();

inline void require(bool promise) {
  if (!promise) std::abort();
}

}  // namespace hpcsample::fuzz
