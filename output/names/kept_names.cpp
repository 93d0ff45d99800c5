#include "output/names/kept_names.hpp"

#include <algorithm>

#include "output/pack/plain_data.hpp"

namespace hpcsample::output {
namespace {

std::string kept_names_description() {
  std::string text = "hpcsample names 1 ";
  plain::describe<KeptNames>(text);
  return text;
}

}  // namespace

std::string encode_kept_names(const KeptNames& names) {
  ByteWriter out;
  plain::write(out.str(kept_names_description()), names);
  return out.take();
}

KeptNames decode_kept_names(std::string_view bytes) {
  ByteReader in(bytes, "table of names");
  KeptNames names;
  if (in.str() == kept_names_description()) plain::read(in, names);
  for (const auto& module : names) {
    const auto is_nameless = [](const auto& address) { return address.second.frames.empty(); };
    if (std::any_of(module.second.begin(), module.second.end(), is_nameless))
      in.fail("has an address without one");
  }
  return names;
}

std::string join_kept_names(const std::vector<std::string>& parts) {
  KeptNames all;
  for (const std::string& part : parts) {
    for (auto& [module, locations] : decode_kept_names(part)) all[module].merge(locations);
  }
  return encode_kept_names(all);
}

}  // namespace hpcsample::output
