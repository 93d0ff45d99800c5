#include "tracer/cli/arguments/programs.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "fnbounds/base/text.hpp"

namespace hpcsample::cli {

bool is_runnable(const std::string& word) {
  const auto is_program = [](const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
           access(path.c_str(), X_OK) == 0;
  };
  if (word.find('/') != std::string::npos) return is_program(word);
  const char* path = std::getenv("PATH");
  const auto folders = split(path != nullptr ? path : "/bin:/usr/bin", ':');
  return std::any_of(folders.begin(), folders.end(), [&](std::string_view folder) {
    return is_program(std::string(folder) + "/" + word);
  });
}

}  // namespace hpcsample::cli
