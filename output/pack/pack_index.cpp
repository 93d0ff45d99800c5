#include "output/pack/pack_index.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <optional>
#include <span>
#include <tuple>

#include "fnbounds/base/text.hpp"
#include "output/format/input_file.hpp"

namespace hpcsample::output {
namespace {

/// The records of one version of a file, in the order in which they were written. Returns the last
/// one that counts, if any does, and the extents up to it.
const Record* chain_pieces(std::span<const Record> records, std::vector<Extent>& extents) {
  std::vector<const Record*> chain;
  for (const Record& record : records) {
    // An append that failed is tried again at the same offset.
    while (!chain.empty() && chain.back()->offset >= record.offset) chain.pop_back();
    const std::uint64_t end = chain.empty() ? 0 : chain.back()->offset + chain.back()->extent.size;
    if (record.offset != end) break;
    chain.push_back(&record);
  }
  while (!chain.empty() && chain.back()->kind == RecordKind::kPiece) chain.pop_back();
  for (const Record* record : chain) extents.push_back(record->extent);
  return chain.empty() ? nullptr : chain.back();
}

/// The records of one writer and name.
void assemble_file(std::span<const Record> records, std::vector<PackedFile>& files,
                   std::vector<std::string>& cut_short) {
  const Record& newest = records.back();
  const Record* last = nullptr;
  std::vector<Extent> extents;
  while (last == nullptr && !records.empty()) {
    const auto version = std::find_if(records.begin(), records.end(), [&](const Record& record) {
      return record.version == records.back().version;
    });
    last = chain_pieces({version, records.end()}, extents);
    records = {records.begin(), version};
  }
  if (last == nullptr || last->number != newest.number) cut_short.push_back(newest.name);
  if (last == nullptr || last->kind == RecordKind::kRemoval) return;
  files.push_back({newest.name, newest.writer, last->number, false, std::move(extents)});
}

}  // namespace

std::vector<PackedFile> assemble_files(std::vector<Record> records,
                                       std::vector<std::string>& cut_short) {
  std::vector<PackedFile> files;
  std::erase_if(records, [&](const Record& record) {
    if (record.kind == RecordKind::kAddition) {
      files.push_back({record.name, record.writer, record.number, true, {record.extent}});
    }
    return record.kind == RecordKind::kAddition || record.kind == RecordKind::kClaim;
  });
  std::sort(records.begin(), records.end(), [](const Record& left, const Record& right) {
    return std::tie(left.writer, left.name, left.version, left.number) <
           std::tie(right.writer, right.name, right.version, right.number);
  });
  for (auto first = records.begin(); first != records.end();) {
    const auto end = std::find_if(first, records.end(), [&](const Record& record) {
      return record.writer != first->writer || record.name != first->name;
    });
    assemble_file({first, end}, files, cut_short);
    first = end;
  }
  return files;
}

PackIndex index_pack(const std::string& path) try {
  constexpr std::time_t kLiveSeconds = 2;
  const UniqueFd pack = open_container(path);
  std::vector<Record> records;
  ScanResult scan;
  struct stat status {};
  // A running job may move a file from ahead of the scan to behind it. A second scan finds it.
  for (int turn = 0; turn < 2; ++turn) {
    ::fstat(pack.get(), &status);
    if (turn > 0 && std::time(nullptr) - status.st_mtime > kLiveSeconds) break;
    scan = scan_records(pack.get(), 0, status.st_size,
                        [&](Record&& record) { records.push_back(std::move(record)); });
    scan.damaged_bytes += status.st_size - scan.end;
    // The kernel makes a large append visible bit by bit.
    struct stat later {};
    if (::fstat(pack.get(), &later) == 0 && later.st_size > status.st_size) {
      scan.damaged_bytes -= status.st_size - scan.end;
    }
  }
  std::vector<std::string> cut_short;
  PackIndex index{assemble_files(std::move(records), cut_short)};
  if (scan.has_later_format) {
    index.faults.push_back(printable(path) +
                           " has records of a later format than 1, which are left out. Use the "
                           "hpcsample that wrote it");
  } else if (scan.damaged_bytes > 0) {
    index.faults.push_back(fmt::format(
        "{} has {} bytes of torn or damaged records, as a kill or a full disk leaves them. What "
        "they held is lost; all else is reported",
        printable(path), scan.damaged_bytes));
  }
  if (!cut_short.empty()) {
    index.faults.push_back(fmt::format(
        "{} lacks the newest part of {}{}", printable(path), printable(cut_short.front()),
        cut_short.size() > 1 ? fmt::format(" and of {} more files", cut_short.size() - 1) : ""));
  }
  return index;
} catch (const Error& error) {
  return {.faults = {error.what()}};
}

UniqueFd open_container(const std::string& path) {
  UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) {
    const int code = errno;
    throw unreadable(path, errno_text(code), code);
  }
  if (!S_ISREG(status.st_mode)) throw unreadable(path, "it is not a regular file");
  return file;
}

}  // namespace hpcsample::output
