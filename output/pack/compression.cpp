#include "output/pack/compression.hpp"

#include <zstd.h>

#include <memory>
#include <new>

#include "output/format/bytes.hpp"

namespace hpcsample::output {

// Making a context costs more than a small profile does, so each thread keeps its own.

std::string compress(std::string_view bytes) {
  constexpr int kFastestLevel = 1;
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size = ZSTD_compressCCtx(context.get(), frame.data(), frame.size(),
                                             bytes.data(), bytes.size(), kFastestLevel);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // There is room, so nothing else fails.
  frame.resize(size);
  return frame;
}

void decompress(std::string_view frame, std::size_t size, std::string& into) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  const std::size_t start = into.size();
  into.resize(start + size);
  if (ZSTD_decompressDCtx(context.get(), &into[start], size, frame.data(), frame.size()) != size) {
    into.resize(start);
    throw Malformed("it cannot be decompressed");
  }
}

}  // namespace hpcsample::output
