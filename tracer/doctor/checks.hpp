#pragma once

#include <cstdint>
#include <string>

#include "tracer/capture/module_library.hpp"

namespace hpcsample::doctor {

enum class Verdict : std::uint8_t {
  kOk,
  kLimited,  ///< Programs can be profiled, but not in every way, or not as well.
  kFailed,
};

struct Finding {
  Verdict verdict = Verdict::kOk;
  std::string text;  ///< Unless all is well, further lines hold the remedy.
};

// Each tries the thing itself, and throws Error if no program could be profiled.

Finding check_launch();
Finding check_attach();
Finding check_thread_files();
Finding check_scheduler();

Finding check_helper(const tracer::CaptureSettings& settings, const Notify& notify);
Finding check_libraries();
Finding check_perf_events();
Finding check_file_limits();
/// Empty: the default one, in the current directory.
Finding check_output_directory(const std::string& directory);

}  // namespace hpcsample::doctor
