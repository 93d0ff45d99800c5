#pragma once

#include <string>

namespace hpcsample::cli {

/// Whether a shell would find an executable file for `word`.
bool is_runnable(const std::string& word);

}  // namespace hpcsample::cli
