#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "fnbounds/base/call_path.hpp"

namespace hpcsample::fnbounds {

/// A module that no file stands behind: functions that a running process told us by name, such as
/// an interpreter's. It makes up their addresses, so that they pass through trees and files like
/// any others. It only grows, and serves every process of a run. Thread-safe.
class NamedCode {
 public:
  struct Function {
    std::string name;
    std::string file;  ///< Empty if unknown.
    std::uint32_t first_line = 0;
  };
  struct Listed {
    const Function* function = nullptr;
    LinkAddr start{};
    std::vector<std::uint32_t> lines;  ///< Ascending. Line N has the address `start` + N.
  };

  /// Longer names and files are cut.
  static constexpr std::size_t kLongestText = 1024;
  /// Past so many lines, new functions share one name, and new lines count as unknown.
  static constexpr std::size_t kMostLines = 200'000;
  /// The start of the function that not_read() gives.
  static constexpr LinkAddr kNotRead{std::uint64_t{1} << 32};

  /// `kind` is one word, such as "python".
  NamedCode(ModuleId id, std::string kind);

  [[nodiscard]] const std::string& kind() const { return kind_; }

  /// Equal arguments give equal frames. Line 0 is unknown.
  Frame frame(Function function, std::uint32_t line, FrameKind kind = FrameKind::kInterpreted);
  /// Stands where frames of this kind belong, but could not be read.
  [[nodiscard]] Frame not_read() const {
    return {id_, FrameKind::kInterpreted, kNotRead, kNotRead};
  }

  /// Null for an address that it did not make. The function lives as long as this object.
  [[nodiscard]] const Function* function_at(LinkAddr address) const;
  static std::uint32_t line_at(LinkAddr address) { return raw(address) & UINT32_MAX; }

  /// Grows whenever list() would.
  [[nodiscard]] std::size_t line_count() const;
  [[nodiscard]] std::vector<Listed> list() const;

 private:
  struct ByText {
    bool operator()(const Function& a, const Function& b) const;
  };
  struct Entry {
    const Function* function = nullptr;
    std::set<std::uint32_t> lines{0};
  };

  std::size_t index_of(Function function);

  const ModuleId id_;
  const std::string kind_;
  mutable std::mutex mutex_;
  std::map<Function, std::size_t, ByText> indices_;
  std::vector<Entry> entries_;
  std::size_t line_count_ = 0;
};

}  // namespace hpcsample::fnbounds
