#include "output/names/xml_text.hpp"

#include "fnbounds/base/text.hpp"

namespace hpcsample::output {

std::string xml_text(std::string_view bytes) {
  std::string text;
  for (const char byte : printable(bytes)) {
    switch (byte) {
      case '<':
        text += "&lt;";
        break;
      case '>':
        text += "&gt;";
        break;
      case '&':
        text += "&amp;";
        break;
      case '"':
        text += "&quot;";
        break;
      default:
        text += byte;
    }
  }
  // XML forbids U+FFFE and U+FFFF, which are valid UTF-8.
  for (const std::string_view banned : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (std::size_t at = 0; (at = text.find(banned, at)) != std::string::npos;) {
      text.replace(at, banned.size(), "?");
    }
  }
  return text;
}

}  // namespace hpcsample::output
