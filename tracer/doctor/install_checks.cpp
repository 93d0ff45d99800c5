#include <link.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "fnbounds/base/text.hpp"
#include "output/record/measurement.hpp"
#include "tracer/counters/events.hpp"
#include "tracer/doctor/checks.hpp"

namespace hpcsample::doctor {

Finding check_helper(const tracer::CaptureSettings& settings, const Notify& notify) {
  const tracer::ModuleLibrary library(
      settings, [](const fnbounds::ModuleDescription&) {}, notify);
  const std::string path =
      settings.helper_path.empty() ? tracer::default_helper_path() : settings.helper_path;
  return {Verdict::kOk, printable(path) + " loads its libraries and answers"};
}

Finding check_libraries() {
  using Folders = std::set<std::string>;
  Folders folders;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* found) {
        std::error_code error;
        const auto path = std::filesystem::canonical(info->dlpi_name, error);
        if (!error) static_cast<Folders*>(found)->insert(path.parent_path());
        return 0;
      },
      &folders);
  std::string text;
  for (const std::string& folder : folders) text += (text.empty() ? "" : ", ") + printable(folder);
  return {Verdict::kOk, text.empty() ? "linked statically" : "loaded from " + text};
}

Finding check_perf_events() {
  const tracer::AvailableEvents available = tracer::list_counter_events();
  if (available.events.empty()) {
    return {Verdict::kLimited,
            "no counter works; CPUTIME and REALTIME still do, but cost more\n  " + available.note};
  }
  const bool has_hardware = std::any_of(available.events.begin(), available.events.end(),
                                        [](const auto& event) { return event.name == "cycles"; });
  return {Verdict::kOk, std::to_string(available.events.size()) + " events work" +
                            (has_hardware ? "" : ", but no hardware counter") + " (-L lists them)"};
}

Finding check_file_limits() {
  constexpr rlim_t kFewestFiles = 64;
  constexpr rlim_t kComfortableFiles = 1024;
  rlimit files{};
  rlimit size{};
  getrlimit(RLIMIT_NOFILE, &files);
  getrlimit(RLIMIT_FSIZE, &size);
  const std::string count = std::to_string(files.rlim_max) + " open files";
  const std::string remedy = "ask for a hard limit (ulimit -Hn) of 1024 or more";
  if (files.rlim_max < kFewestFiles)
    throw Error("profile", "only " + count + " are allowed", remedy);
  if (files.rlim_max < kComfortableFiles) {
    return {Verdict::kLimited, "only " + count + ", too few for large jobs\n  " + remedy};
  }
  if (size.rlim_cur != RLIM_INFINITY) {
    return {Verdict::kLimited, "files are cut at " + std::to_string(size.rlim_cur) +
                                   " bytes\n  lift the limit: ulimit -f unlimited"};
  }
  return {Verdict::kOk, "up to " + count + ", of any size"};
}

Finding check_output_directory(const std::string& directory) {
  constexpr std::uint64_t kFewestMegabytes = 100;
  const output::Measurement trial({.directory = directory},
                                  {.program = "doctor", .metrics = {{.name = "CPUTIME"}}},
                                  [](const std::string&) {});
  const std::string name = directory.empty() ? "the current directory" : printable(directory);
  struct statvfs disk {};
  if (statvfs(trial.directory().c_str(), &disk) != 0 || disk.f_blocks == 0) {
    return {Verdict::kOk, name + " can be written"};
  }
  const std::uint64_t megabytes = disk.f_bavail * disk.f_frsize / 1'000'000;
  const std::string text = name + " can be written, with " + std::to_string(megabytes) + " MB free";
  if (megabytes >= kFewestMegabytes) return {Verdict::kOk, text};
  return {Verdict::kLimited, text + "\n  make room, or choose another directory with -o DIR"};
}

}  // namespace hpcsample::doctor
