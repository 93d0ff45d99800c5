#include "output/export/gzip_stream.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <new>

namespace hpcsample::report {

GzipStream::GzipStream(std::ostream& out) : out_(out), stream_(std::make_unique<z_stream>()) {
  constexpr int kWithGzipHeader = 16;
  constexpr int kDefaultMemoryLevel = 8;
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kWithGzipHeader,
                   kDefaultMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

GzipStream::~GzipStream() { deflateEnd(stream_.get()); }

void GzipStream::write(std::string_view bytes) { compress(bytes, Z_NO_FLUSH); }

void GzipStream::finish() { compress({}, Z_FINISH); }

void GzipStream::compress(std::string_view bytes, int flush) {
  stream_->next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream_->avail_in = bytes.size();
  std::array<char, 1 << 14> block;
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(block.data());
    stream_->avail_out = block.size();
    deflate(stream_.get(), flush);
    out_.write(block.data(), block.size() - stream_->avail_out);
  } while (stream_->avail_out == 0);
}

}  // namespace hpcsample::report
