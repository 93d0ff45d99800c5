#pragma once

#include <string>

namespace hpcsample::cli {

/// "hpcsample: MESSAGE" on standard error, in one write so that ranks do not interleave.
void say(const std::string& message);

/// To standard output. Throws Error.
void print(const std::string& text);

}  // namespace hpcsample::cli
