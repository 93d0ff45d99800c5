#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hpcsample::tracer {

/// The first argument of a program for MPI, which then only proves that its libraries load.
inline constexpr const char* kCheckMpiProgram = "--check";

enum class ReportRole : std::uint8_t {
  kAlone,
  kIdle,  ///< Rank 0 does the work.
};

/// If a launcher has started `report` on several ranks, replaces this process with the program for
/// that MPI. If there is none it returns, and rank 0 says so. A script that a rank runs may well
/// call `report` for itself, so that counts only if `writes_shared_output`.
ReportRole hand_over_to_mpi(const std::vector<std::string>& arguments, bool writes_shared_output);

/// For a rank that cannot reach the others, for the given reason.
ReportRole work_without_mpi(const std::string& reason);

}  // namespace hpcsample::tracer
