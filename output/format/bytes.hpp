#pragma once

#include <endian.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace hpcsample::output {

/// What is wrong with a file's content. The readers turn it into an Error that names the file.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads HPCToolkit's big-endian primitives. Throws Malformed rather than pass the end.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, const char* part) : bytes_(bytes), part_(part) {}

  std::uint8_t u8() { return stored<std::uint8_t>(); }
  std::uint16_t u16() { return be16toh(stored<std::uint16_t>()); }
  std::uint32_t u32() { return be32toh(stored<std::uint32_t>()); }
  std::uint64_t u64() { return be64toh(stored<std::uint64_t>()); }
  double f64() { return std::bit_cast<double>(u64()); }
  std::string_view str() { return take(u32()); }

  std::string_view take(std::size_t size) {
    if (size > bytes_.size()) fail("ends too soon");
    const std::string_view taken(bytes_.data(), size);
    bytes_.remove_prefix(size);
    return taken;
  }

  /// Passes on a count from the file once it is sure that so many records fit in what is left.
  [[nodiscard]] std::size_t fitting(std::uint64_t count, std::size_t record_size) const {
    if (count > bytes_.size() / record_size) fail("claims more entries than it has room for");
    return count;
  }

  [[nodiscard]] bool at_end() const { return bytes_.empty(); }

  [[noreturn]] void fail(const char* fault) const {
    throw Malformed(std::string("its ") + part_ + " " + fault);
  }

 private:
  template <typename Integer>
  Integer stored() {
    Integer value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view bytes_;
  const char* part_;
};

class ByteWriter {
 public:
  ByteWriter& u8(std::uint8_t value) { return stored(value); }
  ByteWriter& u16(std::uint16_t value) { return stored(htobe16(value)); }
  ByteWriter& u32(std::uint32_t value) { return stored(htobe32(value)); }
  ByteWriter& u64(std::uint64_t value) { return stored(htobe64(value)); }
  ByteWriter& f64(double value) { return u64(std::bit_cast<std::uint64_t>(value)); }
  ByteWriter& str(std::string_view text) { return u32(text.size()).bytes(text); }
  ByteWriter& bytes(std::string_view bytes) {
    bytes_.append(bytes);
    return *this;
  }

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  /// Leaves the writer empty.
  std::string take() { return std::exchange(bytes_, {}); }

 private:
  template <typename Integer>
  ByteWriter& stored(Integer value) {
    return bytes({reinterpret_cast<const char*>(&value), sizeof value});
  }

  std::string bytes_;
};

}  // namespace hpcsample::output
