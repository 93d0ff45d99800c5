#include "output/names/resolver.hpp"

#include <map>
#include <mutex>
#include <tuple>

#include "output/names/module_namer.hpp"
#include "output/names/named_code_file.hpp"
#include "output/names/saved_names.hpp"

namespace hpcsample::output {

struct NameResolver::State {
  NameOptions options;
  Notify notify;
  std::mutex mutex;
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
  return state_->stored
      .try_emplace(key, directory, entry, std::nullopt, state_->options, state_->notify)
      .first->second;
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
