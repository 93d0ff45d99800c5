#include "fnbounds/names/symbol_lists.hpp"

#include <elf.h>
#include <lzma.h>

#include <algorithm>
#include <map>
#include <memory>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/function_finder.hpp"

namespace hpcsample::fnbounds {
namespace {

constexpr std::size_t kMaxUnpackedBytes = std::size_t{128} << 20;

/// Empty if it is damaged or too large.
std::string unpack_xz(std::string_view packed) {
  lzma_stream stream = LZMA_STREAM_INIT;
  if (lzma_stream_decoder(&stream, kMaxUnpackedBytes, 0) != LZMA_OK) return {};
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> release(&stream, lzma_end);
  stream.next_in = reinterpret_cast<const std::uint8_t*>(packed.data());
  stream.avail_in = packed.size();
  std::string text;
  lzma_ret status = LZMA_OK;
  while (status == LZMA_OK && text.size() < kMaxUnpackedBytes) {
    text.resize(stream.total_out + (1 << 16));
    stream.next_out = reinterpret_cast<std::uint8_t*>(&text[stream.total_out]);
    stream.avail_out = text.size() - stream.total_out;
    status = lzma_code(&stream, LZMA_FINISH);
  }
  text.resize(status == LZMA_STREAM_END ? stream.total_out : 0);
  return text;
}

std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  return word;
}

std::optional<std::uint64_t> take_hex(std::string_view& line) {
  const std::string_view word = take_word(line);
  return parse_integer<std::uint64_t>(word.substr(word.starts_with("0x") ? 2 : 0), 16);
}

}  // namespace

FunctionTable disjoint_table(const std::vector<Function>& candidates) {
  std::map<LinkAddr, Function> kept;
  for (const Function& function : candidates) {
    const auto next = kept.lower_bound(function.start);
    if (function.end <= function.start || (next != kept.end() && next->first < function.end) ||
        (next != kept.begin() && std::prev(next)->second.end > function.start)) {
      continue;
    }
    kept.emplace_hint(next, function.start, function);
  }
  std::vector<Function> ascending;
  ascending.reserve(kept.size());
  for (const auto& entry : kept) ascending.push_back(entry.second);
  return FunctionTable(ascending);
}

FunctionTable debug_symbols(const ElfFile& debug_file) {
  std::vector<Symbol> symbols = debug_file.static_symbols();
  std::erase_if(symbols, [](const Symbol& symbol) {
    return !symbol.defined || symbol.name.empty() ||
           (symbol.type != STT_FUNC && symbol.type != STT_GNU_IFUNC);
  });
  sort_symbols(symbols);
  std::vector<Function> functions;
  functions.reserve(symbols.size());
  for (const Symbol& symbol : symbols) {
    functions.push_back({symbol.address, LinkAddr{raw(symbol.address) + symbol.size}, symbol.name});
  }
  return disjoint_table(functions);
}

FunctionTable mini_debug_symbols(const ElfFile& file) try {
  const ElfSection* packed = file.section(".gnu_debugdata");
  if (packed == nullptr) return {};
  return debug_symbols(ElfFile::from_bytes(unpack_xz(file.bytes(*packed)), ".gnu_debugdata",
                                           ElfFile::Machines::kAny));
} catch (const Error&) {
  return {};
}

FunctionTable kernel_symbols(std::string_view compressed) {
  const std::string text = unpack_xz(compressed);
  std::vector<Function> functions;
  for (std::string_view line : split(text, '\n')) {
    const auto start = take_hex(line);
    const std::string_view type = take_word(line);
    if (start && (type == "t" || type == "T")) {
      functions.push_back({LinkAddr{*start}, LinkAddr{*start}, take_word(line)});
    }
  }
  std::sort(functions.begin(), functions.end(),
            [](const Function& a, const Function& b) { return a.start < b.start; });
  for (std::size_t next = 1; next < functions.size(); ++next) {
    functions[next - 1].end = functions[next].start;
  }
  return disjoint_table(functions);
}

}  // namespace hpcsample::fnbounds
