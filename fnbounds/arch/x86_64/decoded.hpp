#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>
#include <span>
#include <string_view>

namespace hpcsample::fnbounds {

/// One instruction with its operands.
struct Decoded {
  static std::optional<Decoded> from(std::string_view bytes) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    Decoded found{};
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &found.head,
                                             found.all.data()))) {
      return std::nullopt;
    }
    return found;
  }

  /// With those that the instruction only implies.
  [[nodiscard]] std::span<const ZydisDecodedOperand> operands() const {
    return std::span(all).first(head.operand_count);
  }
  /// No register if that operand is something else.
  [[nodiscard]] ZydisRegister register_at(std::size_t index) const {
    return all[index].type == ZYDIS_OPERAND_TYPE_REGISTER ? whole(all[index].reg.value)
                                                          : ZYDIS_REGISTER_NONE;
  }
  static ZydisRegister whole(ZydisRegister part) {
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  }

  ZydisDecodedInstruction head;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all;
};

}  // namespace hpcsample::fnbounds
