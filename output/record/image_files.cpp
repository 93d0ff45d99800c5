#include "output/record/image_files.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <random>

#include "fnbounds/base/text.hpp"
#include "output/format/trace.hpp"

namespace hpcsample::output {
namespace {

constexpr std::uint32_t kFirstGenerationWithRandomHost = 4;
constexpr std::uint32_t kLastGeneration = 11;

}  // namespace

ImageFiles::ImageFiles(FileStore& directory, std::string_view program, std::uint32_t host_id,
                       pid_t pid, int rank)
    : directory_(directory),
      program_(file_name_part(program)),
      host_id_(host_id),
      pid_(pid),
      rank_(rank) {}

std::string ImageFiles::name_of(File file) const {
  constexpr std::array<std::string_view, 3> kExtensions = {"log", "hpcrun", "hpctrace"};
  return fmt::format("{}-{:06}-{:03}-{:08x}-{}-{}.{}", program_, rank_, file.second, host_id_, pid_,
                     generation_, kExtensions[raw(file.first)]);
}

void ImageFiles::next_generation() {
  if (generation_ == kLastGeneration) {
    throw Error("write to " + printable(directory_.path()), "every name tried was taken", {},
                EEXIST);
  }
  if (++generation_ >= kFirstGenerationWithRandomHost) host_id_ = std::random_device()();
}

void ImageFiles::move_files() {
  for (auto entry = names_.begin(); entry != names_.end();) {
    const std::string wanted = name_of(entry->first);
    if (entry->second == wanted || directory_.move(entry->second, wanted)) {
      (entry++)->second = wanted;
    } else {
      next_generation();
      entry = names_.begin();
    }
  }
}

void ImageFiles::create(File file, const std::function<bool(const std::string&)>& create) {
  // Allocated first: a file that exists but is not listed would be written again under a new name.
  std::map<File, std::string> created = {{file, name_of(file)}};
  for (std::string& name = created[file]; !create(name); name = name_of(file)) {
    next_generation();
    move_files();
  }
  names_.merge(created);
}

void ImageFiles::append_log(std::string_view text) {
  const File log{Kind::kLog, 0};
  if (!has_log()) {
    create(log, [&](const std::string& name) { return directory_.create(name, text); });
  } else if (!text.empty()) {
    directory_.append(names_[log], text);
  }
}

void ImageFiles::write_profile(std::uint32_t thread, Replacement how,
                               const std::function<bool(int)>& write) {
  const File profile{Kind::kProfile, thread};
  if (names_.contains(profile)) {
    directory_.stage_in(".", write);
    directory_.publish_over(names_[profile], how);
    return;
  }
  create(profile, [&](const std::string& name) {
    directory_.stage_in(".", write);  // Anew for each name, since the content tells the generation.
    return directory_.publish_new(name);
  });
}

UniqueFd ImageFiles::open_profile(std::uint32_t thread) const {
  const auto found = names_.find({Kind::kProfile, thread});
  return found == names_.end() ? UniqueFd() : directory_.open(found->second);
}

void ImageFiles::append_trace(std::uint32_t thread, std::string_view records) {
  const File trace{Kind::kTrace, thread};
  if (!names_.contains(trace)) {
    const std::string header = trace_header();
    directory_.stage_in(".",
                        [&](int fd) { return write_all(fd, header) && write_all(fd, records); });
    create(trace, [&](const std::string& name) { return directory_.publish_new(name); });
    trace_sizes_[thread] = header.size();
  } else if (!records.empty()) {
    directory_.append_records(names_[trace], trace_sizes_[thread], records);
  }
  trace_sizes_[thread] += records.size();
}

}  // namespace hpcsample::output
