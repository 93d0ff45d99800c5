#include "tracer/capture/mappings.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <optional>

#include "fnbounds/base/text.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// The kernel's struct procmap_query, which the headers of most systems lack.
struct MapQuery {
  static constexpr std::uint64_t kReadable = 1;
  static constexpr std::uint64_t kExecutable = 4;
  static constexpr std::uint64_t kOrNext = 0x10;

  std::uint64_t size = sizeof(MapQuery);
  std::uint64_t query_flags = kExecutable;
  std::uint64_t query_address = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t flags = 0;
  std::uint64_t page_size = 0;
  std::uint64_t offset = 0;
  std::uint64_t inode = 0;
  std::uint32_t device_major = 0;
  std::uint32_t device_minor = 0;
  std::uint32_t name_size = 0;
  std::uint32_t build_id_size = 0;
  char* name = nullptr;
  char* build_id = nullptr;
};

QueryResult ask(int maps_fd, MapQuery& query, Extent& extent) {
  if (ioctl(maps_fd, _IOWR('f', 17, MapQuery), &query) != 0) {
    return errno == ENOENT ? QueryResult::kAbsent : QueryResult::kFailed;
  }
  extent = {query.start, query.end, query.offset, makedev(query.device_major, query.device_minor),
            query.inode};
  return QueryResult::kFound;
}

std::optional<Mapping> parse_mapping_line(std::string_view line) {
  bool sound = true;
  const auto take = [&](char separator) {
    const std::string_view field = line.substr(0, line.find(separator));
    line.remove_prefix(std::min(line.size(), field.size() + 1));
    return field;
  };
  const auto number = [&](char separator, int base) {
    const auto value = parse_integer<std::uint64_t>(take(separator), base);
    sound = sound && value;
    return value.value_or(0);
  };
  Mapping mapping;
  mapping.extent.start = number('-', 16);
  mapping.extent.end = number(' ', 16);
  const std::string_view permissions = take(' ');
  mapping.extent.offset = number(' ', 16);
  const std::uint64_t major = number(':', 16);
  mapping.extent.device = makedev(major, number(' ', 16));
  mapping.extent.inode = number(' ', 10);
  if (!sound || permissions.size() < 3 || mapping.extent.end < mapping.extent.start) {
    return std::nullopt;
  }
  mapping.readable = permissions[0] == 'r';
  mapping.executable = permissions[2] == 'x';
  mapping.path = line.substr(std::min(line.size(), line.find_first_not_of(' ')));
  // A newline is the one byte that the kernel escapes here.
  for (std::size_t at = 0; (at = mapping.path.find("\\012", at)) != std::string::npos;) {
    mapping.path.replace(at, 4, "\n");
  }
  mapping.deleted = strip_deleted(mapping.path);
  return mapping;
}

}  // namespace

std::vector<Mapping> parse_mappings(std::string_view text) {
  std::vector<Mapping> mappings;
  for (const std::string_view line : split(text, '\n')) {
    if (auto mapping = parse_mapping_line(line)) mappings.push_back(std::move(*mapping));
  }
  return mappings;
}

std::string link_to_file(pid_t task, const Extent& extent) {
  return fmt::format("/proc/{}/map_files/{:x}-{:x}", task, extent.start, extent.end);
}

std::string read_mappings_text(int maps_fd, std::size_t enough) {
  std::string text;
  char buffer[16384];
  while (text.size() < enough) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(maps_fd, buffer, std::min(sizeof buffer, enough - text.size()),
                                 static_cast<off_t>(text.size())));
    if (count <= 0) break;
    text.append(buffer, count);
  }
  return text;
}

QueryResult query_code_extent(int maps_fd, std::uint64_t address, Extent& extent) {
  MapQuery query{.query_address = address};
  return ask(maps_fd, query, extent);
}

QueryResult query_mapping(int maps_fd, std::uint64_t address, Mapping& mapping) {
  char name[PATH_MAX];
  name[0] = '\0';
  MapQuery query{.query_flags = MapQuery::kOrNext,
                 .query_address = address,
                 .name_size = sizeof name,
                 .name = name};
  const QueryResult result = ask(maps_fd, query, mapping.extent);
  if (result != QueryResult::kFound) return result;
  mapping.readable = (query.flags & MapQuery::kReadable) != 0;
  mapping.executable = (query.flags & MapQuery::kExecutable) != 0;
  mapping.path = name;
  mapping.deleted = strip_deleted(mapping.path);
  return result;
}

}  // namespace hpcsample::tracer
