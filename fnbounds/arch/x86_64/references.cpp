#include "fnbounds/arch/references.hpp"

#include "fnbounds/base/bytes.hpp"

namespace hpcsample::fnbounds {
namespace {

/// For a displacement of 32 bits at `offset`, which ends its instruction. 0 past the end.
std::uint64_t displaced_address(Code code, std::size_t offset) {
  const auto displacement = load<std::int32_t>(code.bytes, offset);
  return displacement ? code.address + offset + sizeof *displacement + *displacement : 0;
}

}  // namespace

std::uint64_t variable_returned_by(Code function) {
  constexpr std::string_view kLoadResult = "\x48\x8B\x05";  // mov rax, [rip + ...]
  const std::size_t at = function.bytes.find(kLoadResult);
  return at == std::string_view::npos ? 0 : displaced_address(function, at + kLoadResult.size());
}

std::vector<std::uint64_t> far_jump_targets(Code function) {
  std::vector<std::uint64_t> targets;
  unsigned char before = 0;
  for (std::size_t at = 0; at < function.bytes.size(); ++at) {
    const auto byte = static_cast<unsigned char>(function.bytes[at]);
    const bool is_jump = byte == 0xE9 || (before == 0x0F && (byte & 0xF0) == 0x80);
    if (is_jump) targets.push_back(displaced_address(function, at + 1));
    before = byte;
  }
  return targets;
}

}  // namespace hpcsample::fnbounds
