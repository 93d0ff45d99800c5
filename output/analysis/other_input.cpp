#include "output/analysis/other_input.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "fnbounds/base/text.hpp"
#include "output/format/input_file.hpp"
#include "output/format/layout.hpp"

namespace hpcsample::report {
namespace {

struct OtherInput {
  std::string what;
  std::string remedy;
};

constexpr const char* kNameItsDirectory =
    "Name its directory; --rank, --process and --thread pick profiles from it.";
constexpr const char* kUnpackFirst = "If it holds a measurement, unpack it first.";
constexpr const char* kNameRunsDirectory = "Name the directory that the run printed.";
constexpr const char* kOpenDatabase =
    "Open it with hpcviewer, or name the measurement directory from which hpcprof made it.";

struct FileSignature {
  std::size_t offset;
  std::string_view bytes;
  const char* what;
  const char* remedy;
};

constexpr std::array<FileSignature, 11> kFileSignatures = {{
    {0, output::layout::kProfileMagic, "one thread's profile", kNameItsDirectory},
    {0, "HPCRUN-trace", "one thread's trace", kNameItsDirectory},
    {0, "HPCTOOLKIT", "part of a database that hpcprof made", kOpenDatabase},
    {0, "PERFILE2", "a recording of perf's", "Read it with perf report."},
    {0, "\177ELF", "a program or a library", "Measure it first: hpcsample PROGRAM."},
    {0, "\x1f\x8b", "a compressed file", kUnpackFirst},
    {0, "\x28\xb5\x2f\xfd", "a compressed file", kUnpackFirst},
    {0, "PK\3\4", "a zip archive", kUnpackFirst},
    {257, "ustar", "a tar archive", kUnpackFirst},
    {0, "<!doctype html", "a web page", "Open it in a browser."},
    {0, "<!DOCTYPE html", "a web page", "Open it in a browser."},
}};

OtherInput identify_other_file(const std::string& path) {
  std::string start;
  output::InputFile(path).read(start, 512);
  for (const FileSignature& known : kFileSignatures) {
    if (std::string_view(start)
            .substr(std::min(known.offset, start.size()))
            .starts_with(known.bytes)) {
      return {"it is a file, not a measurement directory: " + std::string(known.what),
              known.remedy};
    }
  }
  return {"it is a file, not a measurement directory", kNameRunsDirectory};
}

/// The first few, since it may be anything, such as a home directory.
std::vector<std::filesystem::path> some_entries(const std::filesystem::path& directory) {
  constexpr std::size_t kMostEntries = 200;
  std::vector<std::filesystem::path> entries;
  std::error_code failed;
  for (std::filesystem::directory_iterator entry(directory, failed);
       entry != end(entry) && entries.size() < kMostEntries; entry.increment(failed)) {
    entries.push_back(entry->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

bool has_extension(const std::vector<std::filesystem::path>& entries, std::string_view extension) {
  return std::any_of(entries.begin(), entries.end(),
                     [&](const auto& entry) { return entry.extension() == extension; });
}

OtherInput identify_other_directory(const std::filesystem::path& directory) {
  std::error_code ignored;
  for (const char* name : {"meta.db", "experiment.xml"}) {
    if (exists(directory / name, ignored)) {
      return {"it is a database that hpcprof made, not a measurement directory", kOpenDatabase};
    }
  }
  const std::string none = "it holds no .hpcrun file";
  const std::vector<std::filesystem::path> entries = some_entries(directory);
  if (entries.empty()) return {none + "; it is empty", kNameRunsDirectory};
  for (const std::filesystem::path& entry : entries) {
    if (has_extension(some_entries(entry), ".hpcrun")) {
      return {none + ", but a directory in it does",
              "Name that one: " + printable(shell_quoted(entry.native()))};
    }
  }
  if (has_extension(entries, ".hpctrace")) {
    return {none + ", only traces", "hpcrun writes its profiles when the program ends normally."};
  }
  if (has_extension(some_entries(directory / ".."), ".hpcrun")) {
    return {none + "; it is part of a measurement directory", "Name the directory above it."};
  }
  return {none, kNameRunsDirectory};
}

}  // namespace

Error refuse_other_input(const std::string& path) {
  std::error_code ignored;
  const OtherInput found = std::filesystem::is_directory(path, ignored)
                               ? identify_other_directory(path)
                               : identify_other_file(path);
  return {"report on " + printable(path), found.what, found.remedy};
}

}  // namespace hpcsample::report
