#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>

namespace hpcsample::unwind {

/// Up to `size` bytes of a module's file.
using ReadFile = std::function<std::string(std::uint64_t offset, std::size_t size)>;

/// How often the calling thread has asked for code that had not been read yet. Whatever was worked
/// out while this rose is provisional.
struct CodeMisses {
  std::uint64_t all = 0;
  std::uint64_t harmless = 0;  ///< Of code that was wanted only to check what CFI says.

  static CodeMisses& of_this_thread();
};

/// The thread that reads code from files, so that no walk waits for a file system.
class CodeReader {
 public:
  /// Throws std::system_error.
  CodeReader();
  CodeReader(const CodeReader&) = delete;
  CodeReader& operator=(const CodeReader&) = delete;
  /// Does not wait for a read that is under way: its file system may hang.
  ~CodeReader();

 private:
  friend class CodeCache;
  class Queue;

  std::shared_ptr<Queue> queue_;
  std::thread thread_;
};

/// The pages of one module's file that walks have asked for, in our own memory. Thread-safe.
class CodeCache {
 public:
  /// With a `reader`, only that calls `read_file`, which must then own all that it uses. Without
  /// one, read() calls it.
  CodeCache(ReadFile read_file, const CodeReader* reader);

  /// Empty if it is yet to be read, which counts as a miss and asks the reader for it.
  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t size) const;

 private:
  struct Pages;

  std::shared_ptr<Pages> pages_;
  std::shared_ptr<CodeReader::Queue> queue_;
};

}  // namespace hpcsample::unwind
