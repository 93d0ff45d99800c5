#include "output/names/resolver.hpp"

#include <map>
#include <mutex>
#include <tuple>

#include "output/format/bytes.hpp"
#include "output/format/input_file.hpp"
#include "output/names/kept_names.hpp"
#include "output/names/module_namer.hpp"
#include "output/names/named_code_file.hpp"
#include "output/names/saved_names.hpp"

namespace hpcsample::output {

struct NameResolver::State {
  NameOptions options;
  Notify notify;
  std::mutex mutex;
  std::map<std::string, std::pair<std::string, KeptNames>> kept;  ///< With their bytes, by file.
  /// By directory, path, build id and saved name.
  std::map<std::tuple<std::string, std::string, std::string, std::string>, ModuleNamer, std::less<>>
      stored;
  std::map<std::pair<ModuleId, std::string>, ModuleNamer> live;
  std::map<std::pair<std::string, std::string>, std::unique_ptr<ModuleNames>> stored_named;
  std::map<ModuleId, std::unique_ptr<ModuleNames>> live_named;
};

NameResolver::NameResolver(NameOptions options, Notify notify) : state_(std::make_unique<State>()) {
  state_->options = options;
  state_->notify = std::move(notify);
}

NameResolver::~NameResolver() = default;

const Notify& NameResolver::notify() const { return state_->notify; }

ModuleNames& NameResolver::module(const std::string& directory, const ModuleEntry& entry) {
  const std::lock_guard lock(state_->mutex);
  if (is_named_code(entry)) {
    auto& names = state_->stored_named[{directory, entry.path}];
    if (!names) names = stored_named_code(directory, entry, state_->notify);
    return *names;
  }
  const auto key = std::tie(directory, entry.path, entry.build_id, entry.saved_as);
  if (const auto known = state_->stored.find(key); known != state_->stored.end()) {
    return known->second;
  }
  ModuleNamer& namer =
      state_->stored
          .try_emplace(key, directory, entry, std::nullopt, state_->options, state_->notify)
          .first->second;
  if (const auto file = state_->kept.find(directory); file != state_->kept.end()) {
    for (const auto& [address, location] :
         file->second.second[{entry.path, entry.build_id, entry.saved_as}]) {
      namer.know(address, location);
    }
  }
  return namer;
}

void NameResolver::use_kept_names(const std::string& path) {
  const std::string file = path + '/' + kKeptNamesFile;
  const std::lock_guard lock(state_->mutex);
  if (state_->kept.contains(path)) return;
  auto& [bytes, names] = state_->kept[path];
  try {
    bytes = read_stored_file(file).value_or("");
    names = decode_kept_names(bytes);
  } catch (const Malformed& fault) {
    if (state_->notify) state_->notify(unreadable(file, fault.what()).what());
  } catch (const Error& error) {
    if (state_->notify) state_->notify(error.what());
  }
}

std::string NameResolver::kept_names() const {
  const std::lock_guard lock(state_->mutex);
  KeptNames names;
  for (auto& [key, namer] : state_->stored) {
    const auto& [directory, path, build_id, saved_as] = key;
    names[{path, build_id, saved_as}] = namer.known_locations();
  }
  return encode_kept_names(names);
}

ModuleNames& NameResolver::module(const fnbounds::ModuleDescription& description,
                                  const std::string& directory) {
  const std::lock_guard lock(state_->mutex);
  if (description.named) {
    auto& names = state_->live_named[description.id];
    if (!names) names = live_named_code(description.named);
    return *names;
  }
  const std::pair key(description.id, description.path);
  if (const auto known = state_->live.find(key); known != state_->live.end()) return known->second;
  return state_->live
      .try_emplace(key, directory, entry_for(description), description, state_->options,
                   state_->notify)
      .first->second;
}

}  // namespace hpcsample::output
