#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "test/support/child.hpp"
#include "test/support/synthetic/synthetic_run.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

inline constexpr const char* kMarkupName = "</script><img src=x onerror=alert(1)>";

inline const std::string kWebChecks = HPCSAMPLE_SOURCE_DIR "/test/web/";

/// True if test/web/install has fetched the npm packages of kWebChecks, as test/run has it do.
bool have_web_checks();

/// Two traced ranks, each with 4 s of CPU time and 1 s in read(): rank 0 computes throughout, rank
/// 1 waits 3 s in MPI. Also a launcher, and an idle thread of the MPI library. Returns the
/// directory.
std::string write_job(const TempDir& temp);

/// Names that mean something in HTML, JSON, CSV, folded lines or a terminal.
std::string write_hostile_run(const TempDir& temp);

/// One second at the end of a path of 200,000 frames.
std::string write_deep_run(const TempDir& temp);

Result run_report(const Command& arguments, const Launch& launch = {});

/// The standard output of a report that must succeed.
std::string report(const Command& arguments);

/// With every run of spaces and line breaks as one space.
std::string squeezed(const std::string& text);

}  // namespace hpcsample::test
