#include "tracer/mpi/proctable.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <set>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/elf_file.hpp"
#include "tracer/capture/mappings.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::mpi {
namespace {

constexpr int kMostRanks = 1 << 24;
constexpr pid_t kHighestPid = 1 << 22;
constexpr std::size_t kLongestHostName = 255;

/// MPIR_PROCDESC
struct RawEntry {
  RuntimeAddr host;
  RuntimeAddr executable;
  std::int32_t pid;
};

/// The MPI library has a table too, which stays empty: its process is a rank, not a launcher.
bool is_mpi_library(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.starts_with("libmpi.") || name.starts_with("libmpich.");
}

std::optional<fnbounds::ElfFile> open_mapped(pid_t pid, const std::string& path) {
  const bool is_program = tracer::read_executable(pid) == path;
  try {
    return fnbounds::ElfFile::open(tracer::proc_path(pid, is_program ? "exe" : "root" + path));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

bool is_host_name(std::string_view name) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_' || c == ':' || c == '@';
  };
  return !name.empty() && name.size() <= kLongestHostName && name.front() != '-' &&
         std::all_of(name.begin(), name.end(), is_allowed);
}

std::optional<ProctableReader> ProctableReader::find(pid_t launcher) {
  ProctableReader reader;
  reader.memory_ = open_for_reading(tracer::proc_path(launcher, "mem"));
  if (!reader.memory_) return std::nullopt;
  auto mappings =
      tracer::parse_mappings(read_file(tracer::proc_path(launcher, "maps")).value_or(""));
  std::erase_if(mappings, [](const auto& m) { return !m.executable || !m.path.starts_with('/'); });
  for (const auto& mapping : mappings) {
    if (is_mpi_library(mapping.path)) return std::nullopt;
  }
  for (const auto& mapping : mappings) {
    const auto file = open_mapped(launcher, mapping.path);
    const auto table = file ? file->find_symbol("MPIR_proctable") : std::nullopt;
    if (!table) continue;
    const auto size = file->find_symbol("MPIR_proctable_size");
    const auto bias = fnbounds::load_bias(file->segments(), RuntimeAddr{mapping.extent.start},
                                          mapping.extent.size(), mapping.extent.offset);
    if (!size || !bias) continue;
    Variables variables{bias->to_runtime(table->address), bias->to_runtime(size->address), {}};
    if (const auto job = file->find_symbol("totalview_jobid")) {
      variables.slurm_job = bias->to_runtime(job->address);
    }
    reader.definitions_.push_back(variables);
  }
  if (reader.definitions_.empty()) return std::nullopt;
  return reader;
}

template <typename T>
std::optional<T> ProctableReader::value_at(RuntimeAddr address) const {
  T value{};
  const ssize_t count = pread(memory_.get(), &value, sizeof value, static_cast<off_t>(address));
  return count == sizeof value ? std::optional(value) : std::nullopt;
}

std::string ProctableReader::text_at(RuntimeAddr address) const {
  std::array<char, kLongestHostName + 1> bytes{};
  const ssize_t count =
      pread(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
  return {bytes.data(), strnlen(bytes.data(), std::max<ssize_t>(count, 0))};
}

Proctable ProctableReader::read(const Variables& variables) const {
  const auto size = value_at<std::int32_t>(variables.size).value_or(0);
  const auto start = value_at<RuntimeAddr>(variables.table).value_or(RuntimeAddr{});
  if (size == 0) return {};
  if (size < 0 || size > kMostRanks) return {.fault = "its size is " + std::to_string(size)};
  Proctable table;
  std::set<std::pair<std::string, pid_t>> seen;
  for (int rank = 0; rank < size; ++rank) {
    const auto faulty = [&](const std::string& fault) {
      return Proctable{.fault = "the entry of rank " + std::to_string(rank) + " " + fault};
    };
    const auto entry = value_at<RawEntry>(RuntimeAddr{raw(start) + rank * sizeof(RawEntry)});
    if (!entry) return faulty("cannot be read");
    std::string host = text_at(entry->host);
    if (!is_host_name(host)) return faulty("has no valid host name");
    if (entry->pid <= 0 || entry->pid > kHighestPid) return faulty("has no valid process id");
    if (!seen.emplace(host, entry->pid).second) return faulty("repeats another");
    table.ranks.push_back({std::move(host), entry->pid});
  }
  if (const auto job =
          variables.slurm_job ? value_at<RuntimeAddr>(*variables.slurm_job) : std::nullopt) {
    if (const std::string id = text_at(*job); parse_integer<std::uint32_t>(id))
      table.slurm_job = id;
  }
  return table;
}

Proctable ProctableReader::read() const {
  Proctable result;
  for (const Variables& variables : definitions_) {
    Proctable table = read(variables);
    if (!table.ranks.empty()) return table;
    if (!table.fault.empty()) result = std::move(table);
  }
  return result;
}

}  // namespace hpcsample::mpi
