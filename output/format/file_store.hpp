#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "fnbounds/base/file.hpp"
#include "output/format/layout.hpp"

namespace hpcsample::output {

/// Either way a reader sees the old file or the new one.
enum class Replacement : std::uint8_t {
  kCareful,  ///< A rename, before which ext4 sends the new file to the disk, lest a crash lose
             ///< both.
  kQuick,    ///< An exchange, which does not wait for the disk.
};

/// Where a sampler puts the named files of a measurement: its directory, or its host's pack.
/// InputFile reads them back from either. Names are relative to the measurement directory.
/// Failures are Errors that carry their errno. For one thread at a time.
class FileStore {
 public:
  virtual ~FileStore() = default;

  /// Creates or replaces a file in one step.
  void put(const std::string& name, std::string_view content) {
    stage_in(folder_of(name), [&](int fd) { return write_all(fd, content); });
    publish_over(name, Replacement::kQuick);
  }
  /// For a file of the folder `hpcsample`.
  void stage(const std::function<bool(int fd)>& write) { stage_in(layout::kOwnFolder, write); }

  /// Of the measurement directory.
  [[nodiscard]] virtual const std::string& path() const = 0;
  [[nodiscard]] virtual int fd() const = 0;
  [[nodiscard]] virtual bool deleted() const = 0;
  /// Leaves no trace, unless it was there before or someone else may be using it.
  virtual void remove_if_unused() = 0;

  /// False if the name is taken.
  virtual bool create(const std::string& name, std::string_view content) = 0;
  virtual void append(const std::string& name, std::string_view bytes) = 0;
  /// Adds fixed-size records to a file of `size` bytes. Never leaves a part of one, even if killed.
  virtual void append_records(const std::string& name, std::uint64_t size,
                              std::string_view records) = 0;
  /// Never onto another file. False if `to` is taken.
  virtual bool move(const std::string& from, const std::string& to) = 0;
  /// Empty if there is no such file.
  [[nodiscard]] virtual UniqueFd open(const std::string& name) const = 0;

  /// Has `write` fill a file where no reader looks. It returns false, with errno set, on failure.
  /// It must be published in `folder`, which is "." for the top: on Lustre a rename between
  /// directories locks the whole file system.
  virtual void stage_in(const std::string& folder, const std::function<bool(int fd)>& write) = 0;
  /// Gives the staged file a name in one step. False if that is taken.
  virtual bool publish_new(const std::string& name) = 0;
  virtual void publish_over(const std::string& name, Replacement how) = 0;
  virtual void remove(const std::string& name) const = 0;
  /// Makes sure of a file that is the same whichever rank writes it, in a folder of its own.
  virtual void provide(const std::string& name, std::string_view content) = 0;

 protected:
  static std::string folder_of(const std::string& name) {
    const std::size_t slash = name.rfind('/');
    return slash == std::string::npos ? "." : name.substr(0, slash);
  }
};

}  // namespace hpcsample::output
