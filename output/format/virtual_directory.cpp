#include "output/format/virtual_directory.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace hpcsample::output {
namespace {

struct MountTable {
  std::mutex mutex;
  std::vector<const Mount*> mounts;  // The latest first.
};

MountTable& mount_table() {
  static auto* const kTable = new MountTable;  // Threads left behind at exit may still look.
  return *kTable;
}

}  // namespace

Mount::Mount(std::string path, std::shared_ptr<const VirtualDirectory> directory)
    : path_(std::move(path)), directory_(std::move(directory)) {
  while (path_.ends_with('/')) path_.pop_back();
  MountTable& table = mount_table();
  const std::lock_guard lock(table.mutex);
  table.mounts.insert(table.mounts.begin(), this);
}

Mount::~Mount() {
  MountTable& table = mount_table();
  const std::lock_guard lock(table.mutex);
  std::erase(table.mounts, this);
}

std::optional<Mount::Place> Mount::find(std::string_view path) {
  MountTable& table = mount_table();
  const std::lock_guard lock(table.mutex);
  const Mount* best = nullptr;
  for (const Mount* mount : table.mounts) {
    const std::size_t size = mount->path_.size();
    const bool covers =
        path.starts_with(mount->path_) && (path.size() == size || path[size] == '/');
    if (covers && (best == nullptr || size > best->path_.size())) best = mount;
  }
  if (best == nullptr) return std::nullopt;
  path.remove_prefix(std::min(path.find_first_not_of('/', best->path_.size()), path.size()));
  return Place{best->directory_, path};
}

}  // namespace hpcsample::output
