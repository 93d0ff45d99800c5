#include "output/format/reader.hpp"

#include <algorithm>
#include <cerrno>
#include <new>

#include "output/format/extras.hpp"
#include "output/format/input_file.hpp"
#include "output/format/layout.hpp"
#include "output/format/ongoing_waits.hpp"
#include "output/format/tables.hpp"
#include "output/format/versions.hpp"

namespace hpcsample::output {
namespace {

constexpr std::uint64_t kMaxProfileGiB = 8;
constexpr std::uint64_t kFirstReadSize = 1 << 18;

void require_profile_magic(std::string_view start, const std::string& name) {
  if (start.empty()) throw unreadable(name, "it is empty");
  if (!start.starts_with(layout::kProfileMagic.substr(0, start.size()))) {
    throw unreadable(name, "it is not an HPCToolkit profile");
  }
}

/// Spares reading gigabytes of a 04.00 file that cannot be whole. `start` has been read.
void require_footer(InputFile& file, std::string_view start, const std::string& name) {
  if (!start.substr(layout::kProfileMagic.size()).starts_with("04.00")) return;
  std::string end;
  file.seek(file.size() - layout::kFooterMagic.size());
  file.read(end, layout::kFooterMagic.size());
  if (end != layout::kFooterMagic) throw unreadable(name, kMissingFooter);
  file.seek(start.size());
}

void note_call_sites(Profile& profile) {
  constexpr std::size_t kEnough = 8;
  for (const ProfileNode& node : profile.nodes) {
    const ProfileNode& caller = profile.nodes[node.parent];
    if (caller.kind != NodeKind::kFrame) continue;
    std::vector<LinkAddr>& sites = profile.modules[caller.module].call_sites;
    if (sites.size() < kEnough &&
        std::find(sites.begin(), sites.end(), caller.address) == sites.end()) {
      sites.push_back(caller.address);
    }
  }
}

}  // namespace

std::uint32_t add_placeholder(Profile& profile, NodeKind kind) {
  const auto index = static_cast<std::uint32_t>(profile.nodes.size());
  profile.nodes.push_back({.id = layout::kMaxNodeId - 1 - 2 * index, .kind = kind});
  return index;
}

std::vector<std::string> list_profiles(const std::string& directory) {
  return list_stored_files(directory, ".hpcrun");
}

std::vector<std::string> list_unfinished_marks(const std::string& directory) try {
  return list_stored_files(directory + '/' + layout::kOwnFolder, layout::kUnfinishedSuffix);
} catch (const Error&) {
  return {};  // hpcrun's directories have no such folder.
}

Profile parse_profile(std::string_view bytes, const std::string& name) {
  require_profile_magic(bytes, name);
  try {
    Profile profile;
    ByteReader in(bytes, "content");
    const std::string_view extras = read_header(in, profile);
    if (profile.version == FileVersion::k4) {
      read_v4(bytes, in.take(0).data() - bytes.data(), profile);
    } else {
      read_v2(in, profile);
    }
    decode_extras(extras, profile);
    verify_check(bytes, extras);
    if (!profile.extras) note_call_sites(profile);
    return profile;
  } catch (const Malformed& fault) {
    throw unreadable(name, fault.what());
  }
}

Profile read_profile(const std::string& path) try {
  InputFile file(path);
  std::string bytes;
  file.read(bytes, std::min(file.size(), kFirstReadSize));
  require_profile_magic(bytes, path);
  if (file.size() > kMaxProfileGiB << 30) {
    throw unreadable(path, "it is over the limit of " + std::to_string(kMaxProfileGiB) + " GiB");
  }
  if (bytes.size() < file.size()) require_footer(file, bytes, path);
  file.read(bytes, file.size() - bytes.size());
  Profile profile = parse_profile(bytes, path);
  add_ongoing_wait(path, profile);
  return profile;
} catch (const std::bad_alloc&) {
  throw unreadable(path, "it does not fit in the memory that is left (see ulimit -v)", ENOMEM);
}

}  // namespace hpcsample::output
