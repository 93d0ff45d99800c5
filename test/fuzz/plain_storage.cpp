// A fuzzer gets past neither a checksum nor compression. The linker puts these in place of zlib's
// and Zstandard's functions, in the fuzzer and in the hpcsample that writes its seeds.

#include <algorithm>
#include <cstddef>

// NOLINTBEGIN(*-reserved-identifier,*-identifier-naming): the linker dictates the names.
extern "C" {

unsigned long __wrap_crc32_z(unsigned long /*sum*/, const char* /*bytes*/, std::size_t /*size*/) {
  return 0;
}

std::size_t __wrap_ZSTD_decompressDCtx(void* /*context*/, char* to, std::size_t room,
                                       const char* from, std::size_t size) {
  std::copy_n(from, std::min(size, room), to);
  return size;
}

std::size_t __wrap_ZSTD_compressCCtx(void* context, char* to, std::size_t room, const char* from,
                                     std::size_t size, int /*level*/) {
  return __wrap_ZSTD_decompressDCtx(context, to, room, from, size);
}
}
// NOLINTEND(*-reserved-identifier,*-identifier-naming)
