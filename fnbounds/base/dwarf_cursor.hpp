#pragma once

#include <dwarf.h>

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "fnbounds/base/bytes.hpp"

namespace hpcsample::fnbounds {

/// Reads the encoded numbers that libdw leaves to its callers. Past the end, it only fails.
class DwarfCursor {
 public:
  DwarfCursor(std::string_view bytes, std::uint64_t address) : bytes_(bytes), address_(address) {}

  template <typename Integer>
  std::uint64_t fixed() {
    const auto value = load<Integer>(bytes_, at_);
    skip(sizeof(Integer));
    return static_cast<std::uint64_t>(value.value_or(0));
  }

  std::uint64_t leb(bool is_signed) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = fixed<std::uint8_t>();
      value |= (byte & 0x7f) << shift;
      if ((byte & 0x80) != 0) continue;
      if (is_signed && (byte & 0x40) != 0 && shift < 57) value |= ~std::uint64_t{0} << (shift + 7);
      break;
    }
    return value;
  }

  std::uint64_t pointer(std::uint8_t encoding) {
    const int relative_to = encoding & 0x70;
    if (relative_to != DW_EH_PE_absptr && relative_to != DW_EH_PE_pcrel) failed_ = true;
    const std::uint64_t base = relative_to == DW_EH_PE_pcrel ? address_ + at_ : 0;
    return base + number(encoding);
  }

  std::uint64_t number(std::uint8_t encoding) {
    switch (encoding & 0x0f) {
      case DW_EH_PE_absptr:
      case DW_EH_PE_udata8:
      case DW_EH_PE_sdata8:
        return fixed<std::uint64_t>();
      case DW_EH_PE_udata4:
        return fixed<std::uint32_t>();
      case DW_EH_PE_sdata4:
        return fixed<std::int32_t>();
      case DW_EH_PE_udata2:
        return fixed<std::uint16_t>();
      case DW_EH_PE_sdata2:
        return fixed<std::int16_t>();
      case DW_EH_PE_uleb128:
        return leb(false);
      case DW_EH_PE_sleb128:
        return leb(true);
      default:
        failed_ = true;
        return 0;
    }
  }

  void skip(std::uint64_t count) {
    if (count > rest().size()) failed_ = true;
    at_ += std::min<std::uint64_t>(count, rest().size());
  }
  [[nodiscard]] std::string_view rest() const { return bytes_.substr(at_); }
  [[nodiscard]] bool failed() const { return failed_; }

 private:
  std::string_view bytes_;
  std::uint64_t address_;
  std::uint64_t at_ = 0;
  bool failed_ = false;
};

}  // namespace hpcsample::fnbounds
