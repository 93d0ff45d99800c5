#include "output/format/checksum.hpp"

#include <zlib.h>

namespace hpcsample::output {

std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far) {
  if (bytes.empty()) return so_far;  // zlib takes a null pointer for a request to start over.
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace hpcsample::output
