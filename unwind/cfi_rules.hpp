#pragma once

#include <string>

#include "unwind/rule.hpp"

struct Elf;
struct Dwarf_CFI_s;

namespace hpcsample::unwind {

/// Turns what libdw reads from a module's call-frame image into rules. Not thread-safe.
class CfiRules {
 public:
  /// `image` is a CallFrames::image, and must outlive this object.
  explicit CfiRules(std::string& image);
  CfiRules(const CfiRules&) = delete;
  CfiRules& operator=(const CfiRules&) = delete;
  ~CfiRules();

  Rule at(LinkAddr address);

 private:
  Elf* elf_ = nullptr;
  Dwarf_CFI_s* cfi_ = nullptr;
};

}  // namespace hpcsample::unwind
