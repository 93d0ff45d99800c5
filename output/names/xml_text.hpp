#pragma once

#include <string>
#include <string_view>

namespace hpcsample::output {

/// Any bytes, as the value of an XML attribute in double quotes.
std::string xml_text(std::string_view bytes);

}  // namespace hpcsample::output
