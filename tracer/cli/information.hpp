#pragma once

#include <string>

namespace hpcsample::cli {

std::string version_text();
std::string event_list_text();

}  // namespace hpcsample::cli
