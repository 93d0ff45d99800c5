#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hpcsample::output {

/// The named files inside packs or a merged file. Thread-safe.
class VirtualDirectory {
 public:
  virtual ~VirtualDirectory() = default;

  /// Nothing if there is no such file. Throws Malformed if it is damaged.
  [[nodiscard]] virtual std::optional<std::string> read(std::string_view name) const = 0;
  /// The names that begin with `prefix` and end with `suffix`, in any folder, sorted.
  [[nodiscard]] virtual std::vector<std::string> names(std::string_view prefix,
                                                       std::string_view suffix) const = 0;
};

/// While it lives, InputFile and list_stored_files() find the files of `directory` below `path`,
/// beside any real ones. Like the kernel's mounts it holds for the whole process, so that code
/// that reads a measurement needs only paths.
class Mount {
 public:
  Mount(std::string path, std::shared_ptr<const VirtualDirectory> directory);
  Mount(const Mount&) = delete;
  Mount& operator=(const Mount&) = delete;
  ~Mount();

  struct Place {
    std::shared_ptr<const VirtualDirectory> directory;
    std::string_view name;  ///< The end of the path that was asked for.
  };

  /// In the nearest mount that `path` is at or below.
  static std::optional<Place> find(std::string_view path);

 private:
  std::string path_;
  std::shared_ptr<const VirtualDirectory> directory_;
};

}  // namespace hpcsample::output
