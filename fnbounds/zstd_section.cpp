#include "fnbounds/zstd_section.hpp"

#include <elf.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "fnbounds/base/bytes.hpp"

namespace hpcsample::fnbounds {

bool is_zstd_section(std::string_view stored) {
  constexpr Elf64_Word kZstd = 2;  // ELFCOMPRESS_ZSTD, which older headers lack.
  return load<Elf64_Chdr>(stored).value_or(Elf64_Chdr{}).ch_type == kZstd;
}

std::optional<std::string> unpack_zstd_section(std::string_view stored) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{4} << 30;
  constexpr std::uint64_t kFirstBytes = 1 << 20;
  const auto header = load<Elf64_Chdr>(stored);
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                        ZSTD_freeDCtx);
  if (!header || header->ch_size > kMostBytes || !context) return std::nullopt;
  stored.remove_prefix(sizeof *header);
  ZSTD_inBuffer input{stored.data(), stored.size(), 0};
  std::string bytes;
  // The header's size may be damaged, so memory is taken only as it is filled.
  for (std::size_t filled = 0; filled < header->ch_size;) {
    if (filled == bytes.size()) bytes.resize(std::min(header->ch_size, 4 * filled + kFirstBytes));
    ZSTD_outBuffer output{bytes.data(), bytes.size(), filled};
    const std::size_t taken = input.pos;
    const bool failed = ZSTD_isError(ZSTD_decompressStream(context.get(), &output, &input)) != 0;
    if (failed || (output.pos == filled && input.pos == taken)) return std::nullopt;
    filled = output.pos;
  }
  return bytes;
}

}  // namespace hpcsample::fnbounds
