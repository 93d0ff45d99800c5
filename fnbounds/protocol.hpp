#pragma once

// What passes between the tracer and `hpcfnbounds --serve`, over one stream socket that is the
// helper's standard input and output. The helper sends its greeting; then each Request, with the
// module's descriptor attached, gets a ReplyHeader and the bytes that it announces.

#include <cstdint>
#include <string>
#include <string_view>

#include "fnbounds/analysis.hpp"

namespace hpcsample::fnbounds {

inline constexpr std::string_view kServeOption = "--serve";
inline constexpr std::string_view kGreetingPrefix = "hpcfnbounds protocol ";
inline constexpr std::string_view kProtocolVersion = "1";  ///< Follows the prefix, then a newline.

struct Request {
  LoadBias applied_bias;  ///< See ElfFile::set_applied_bias.
};

struct ReplyHeader {
  static constexpr std::uint32_t kAnalysis = 0x59'4c'4e'41;  ///< An encoded Analysis follows.
  static constexpr std::uint32_t kRefusal = 0x53'46'45'52;   ///< A message follows.

  std::uint32_t kind;
  std::uint32_t size;
};

/// These encodings are in native byte order and carry a version. The decoders throw Error.
std::string encode(const FunctionTable& table);
std::string encode(const Analysis& analysis);
FunctionTable decode_function_table(std::string_view bytes);
Analysis decode_analysis(std::string_view bytes);

}  // namespace hpcsample::fnbounds
