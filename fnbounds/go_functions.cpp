#include "fnbounds/go_functions.hpp"

#include <elf.h>

#include "fnbounds/base/bytes.hpp"

namespace hpcsample::fnbounds {

std::vector<Symbol> go_functions(const ElfFile& file) {
  const ElfSection* section = file.section(".gopclntab");
  if (section == nullptr) section = file.section(".data.rel.ro.gopclntab");
  if (section == nullptr) return {};
  const std::string_view table = file.bytes(*section);

  constexpr std::uint32_t kGo116 = 0xfffffffa;
  constexpr std::uint32_t kGo118 = 0xfffffff0;
  constexpr std::uint32_t kGo120 = 0xfffffff1;
  const std::uint32_t magic = load<std::uint32_t>(table).value_or(0);
  if (magic != kGo116 && magic != kGo118 && magic != kGo120) return {};

  // Since 1.18 the header has one more word, the start of the text, and entries count from it.
  const bool relative = magic != kGo116;
  const auto header = [&](int word) {
    return load<std::uint64_t>(table, 8 + word * 8).value_or(0);
  };
  std::uint64_t text = relative ? header(2) : 0;
  if (const ElfSection* code = file.section(".text"); relative && text == 0 && code != nullptr) {
    text = code->address;
  }
  const std::string_view names = slice(table, header(relative ? 3 : 2));
  const std::string_view entries = slice(table, header(relative ? 7 : 6));
  const std::uint64_t width = relative ? 4 : 8;
  const auto field = [&](std::uint64_t index) -> std::uint64_t {
    return relative ? load<std::uint32_t>(entries, index * 4).value_or(0)
                    : load<std::uint64_t>(entries, index * 8).value_or(0);
  };

  std::vector<Symbol> functions;
  const std::uint64_t count = std::min(header(0), entries.size() / (2 * width));
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::uint64_t start = field(2 * i);
    const std::uint64_t end = field(2 * i + 2);
    const auto name = load<std::uint32_t>(entries, field(2 * i + 1) + width);
    if (!name || end <= start) continue;
    functions.push_back(
        {c_string(names, *name), LinkAddr{text + start}, end - start, STT_FUNC, false, true});
  }
  return functions;
}

bool has_go_runtime(const FunctionTable& functions) {
  return functions.names().find("runtime.goexit") != std::string::npos;
}

}  // namespace hpcsample::fnbounds
