#pragma once

#include <string>
#include <vector>

namespace hpcsample {

/// For exec: pointers into `words`, and a null pointer.
inline std::vector<char*> as_argv(const std::vector<std::string>& words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  return argv;
}

}  // namespace hpcsample
