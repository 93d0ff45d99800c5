#pragma once

#include <memory>
#include <ostream>
#include <string_view>

struct z_stream_s;

namespace hpcsample::report {

class GzipStream {
 public:
  explicit GzipStream(std::ostream& out);
  ~GzipStream();

  void write(std::string_view bytes);
  void finish();

 private:
  void compress(std::string_view bytes, int flush);

  std::ostream& out_;
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace hpcsample::report
