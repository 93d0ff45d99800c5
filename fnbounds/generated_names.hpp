#pragma once

#include "fnbounds/function_table.hpp"

namespace hpcsample::fnbounds {

/// Names the addresses in one process's generated code that had no name yet when they were sampled.
/// A JIT compiler may tell its names much later, even as it exits. Thread-safe.
class GeneratedNames {
 public:
  struct Tables {
    FunctionTable functions;
    FunctionTable places;  ///< The same addresses, named `LINE:FILE`, where that is known.
  };

  virtual ~GeneratedNames() = default;
  /// Reads what the process has written since, so it may wait for a file.
  virtual Tables read() = 0;
};

}  // namespace hpcsample::fnbounds
