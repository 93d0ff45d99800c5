#include "test/support/workspace.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::test {

namespace fs = std::filesystem;

TempDir::TempDir() : path_((fs::temp_directory_path() / "hpcsample-test-XXXXXX").string()) {
  if (mkdtemp(path_.data()) == nullptr) throw Error::from_errno("make " + path_, errno);
  chmod(path_.c_str(), 0777);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempDir::copy(const std::string& file) const {
  std::string copied = *this / std::string(base_name(file));
  fs::copy_file(file, copied);
  return copied;
}

std::string TempDir::install_hpcsample() const {
  fs::create_directories(*this / "bin");
  fs::create_directories(*this / HPCSAMPLE_HELPER_DIR);
  fs::copy_file(helper_path(), *this / HPCSAMPLE_HELPER_DIR "/hpcfnbounds");
  fs::copy_file(hpcsample_path(), *this / "bin/hpcsample");
  return *this / "bin/hpcsample";
}

std::string hpcsample_path() { return HPCSAMPLE_BUILD_DIR "/bin/hpcsample"; }
std::string helper_path() { return HPCSAMPLE_BUILD_DIR "/" HPCSAMPLE_HELPER_DIR "/hpcfnbounds"; }
std::string target_path(const std::string& name) { return HPCSAMPLE_BUILD_DIR "/targets/" + name; }

std::vector<std::string> files_in(const std::string& directory, const std::string& suffix) {
  std::vector<std::string> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignored)) {
    if (entry.path().string().ends_with(suffix)) files.push_back(entry.path().string());
  }
  std::sort(files.begin(), files.end());
  return files;
}

bool have_program(const std::string& program) {
  if (find_program(program)) return true;
  if (std::getenv("CI") != nullptr) {
    throw Error("run the test", program + " is not installed", "add its package to .ci/packages");
  }
  return false;
}

}  // namespace hpcsample::test
