#include "fnbounds/names/debug_files.hpp"

#include <dlfcn.h>
#include <zlib.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::fnbounds {
namespace {

bool is_build_id(const std::string& text) {
  return text.size() > 2 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::vector<std::string> debug_directories() {
  const char* own = std::getenv("HPCSAMPLE_DEBUG_PATH");
  const auto listed = split(own != nullptr ? own : "", ':');
  std::vector<std::string> directories(listed.begin(), listed.end());
  directories.emplace_back(kSystemDebugDirectory);
  return directories;
}

std::uint32_t checksum_of(const std::string& path) {
  const UniqueFd file = open_for_reading(path);
  std::array<Bytef, 16384> chunk;
  uLong sum = 0;
  for (ssize_t size; (size = ::read(file.get(), chunk.data(), chunk.size())) > 0;) {
    sum = ::crc32(sum, chunk.data(), size);
  }
  return sum;
}

std::optional<DebugFile> follow_debug_link(const std::string& build_id, const ElfFile& binary,
                                           const std::string& binary_path) {
  const ElfSection* link = binary.section(".gnu_debuglink");
  if (link == nullptr) return std::nullopt;
  const std::string name(c_string(binary.bytes(*link), 0));
  const auto checksum =
      load<std::uint32_t>(binary.bytes(*link), (name.size() + 4) & ~std::size_t{3});
  const std::string beside = binary_path.substr(0, binary_path.rfind('/') + 1);
  std::vector<std::string> folders = {beside, beside + ".debug/"};
  for (const std::string& directory : debug_directories()) folders.push_back(directory + beside);
  for (const std::string& folder : folders) {
    if (folder + name == binary_path) continue;
    auto found = open_debug_file(folder + name, build_id);
    if (found && (!build_id.empty() || checksum == checksum_of(found->path))) return found;
  }
  return std::nullopt;
}

template <typename Signature>
Signature* library_function(void* library, const char* name) {
  return reinterpret_cast<Signature*>(::dlsym(library, name));
}

}  // namespace

std::vector<std::string> paths_for_build_id(const std::string& build_id) {
  if (!is_build_id(build_id)) return {};
  std::vector<std::string> paths = debug_directories();
  for (std::string& path : paths) {
    path += "/.build-id/" + build_id.substr(0, 2) + "/" + build_id.substr(2) + ".debug";
  }
  return paths;
}

std::optional<DebugFile> open_debug_file(const std::string& path, const std::string& build_id) try {
  if (::access(path.c_str(), R_OK) != 0) return std::nullopt;
  DebugFile file{path, ElfFile::open(path, ElfFile::Machines::kAny)};
  return file.elf.build_id() == build_id ? std::optional(std::move(file)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<DebugFile> find_debug_file(const std::string& build_id, const ElfFile* binary,
                                         const std::string& binary_path) {
  for (const std::string& path : paths_for_build_id(build_id)) {
    if (auto found = open_debug_file(path, build_id)) return found;
  }
  return binary != nullptr ? follow_debug_link(build_id, *binary, binary_path) : std::nullopt;
}

std::optional<std::string> download_debug_file(const std::string& build_id) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || *servers == '\0' || !is_build_id(build_id)) return std::nullopt;
  // Loaded on demand, as libdw does: it brings libcurl and a TLS library, which no run should pay
  // for.
  static void* const kLibrary = ::dlopen("libdebuginfod.so.1", RTLD_NOW);
  if (kLibrary == nullptr) return std::nullopt;
  auto* const begin = library_function<void*()>(kLibrary, "debuginfod_begin");
  auto* const end = library_function<void(void*)>(kLibrary, "debuginfod_end");
  auto* const find =
      library_function<int(void*, const char*, int, char**)>(kLibrary, "debuginfod_find_debuginfo");
  if (begin == nullptr || end == nullptr || find == nullptr) return std::nullopt;
  const std::unique_ptr<void, void (*)(void*)> client(begin(), end);
  char* path = nullptr;
  const UniqueFd file(client ? find(client.get(), build_id.c_str(), 0, &path) : -1);
  const std::unique_ptr<char, void (*)(void*)> owned(path, std::free);
  return file && path != nullptr ? std::optional<std::string>(path) : std::nullopt;
}

bool has_dwarf(const ElfFile& file) {
  const ElfSection* info = file.section(".debug_info");
  if (info == nullptr) info = file.section(".zdebug_info");
  return info != nullptr && info->size > 0;
}

}  // namespace hpcsample::fnbounds
