#include "output/pack/pack_store.hpp"

#include <cerrno>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/format/input_file.hpp"

namespace hpcsample::output {

bool PackStore::create(const std::string& name, std::string_view content) {
  if (pack_->has(name)) return false;
  pack_->append(name, content);
  return true;
}

void PackStore::append(const std::string& name, std::string_view bytes) {
  pack_->append(name, bytes);
}

void PackStore::append_records(const std::string& name, std::uint64_t, std::string_view records) {
  pack_->append(name, records);
}

bool PackStore::move(const std::string& from, const std::string& to) {
  if (pack_->has(to)) return false;
  pack_->replace(to, open(from).get());
  pack_->remove(from);
  return true;
}

UniqueFd PackStore::open(const std::string& name) const {
  if (!pack_->has(name)) return {};
  UniqueFd copy = make_scratch_file();
  pack_->copy_to(name, copy.get());
  ::lseek(copy.get(), 0, SEEK_SET);
  return copy;
}

void PackStore::stage_in(const std::string&, const std::function<bool(int)>& write) {
  staged_.reset();
  UniqueFd file = make_scratch_file();
  if (!write(file.get())) throw Error::from_errno("write to " + printable(path()), errno);
  staged_ = std::move(file);
}

bool PackStore::publish_new(const std::string& name) {
  if (pack_->has(name)) return false;
  publish_over(name, Replacement::kQuick);
  return true;
}

void PackStore::publish_over(const std::string& name, Replacement) {
  const UniqueFd staged = std::move(staged_);
  // Writes to a deleted file succeed.
  if (deleted()) throw Error::from_errno("write to " + printable(path()), ENOENT);
  pack_->replace(name, staged.get());
}

void PackStore::remove(const std::string& name) const try {
  pack_->remove(name);
} catch (const Error&) {
  return;  // As with unlink(), callers can do nothing about it.
}

void PackStore::provide(const std::string& name, std::string_view content) {
  // Such files are small, so a second copy is better than to depend on another sampler.
  if (pack_->claim(name) == HostPack::Claim::kSaved) return;
  stage([&](int fd) { return write_all(fd, content); });
  pack_->write_claimed(name, UniqueFd(std::move(staged_)).get());
}

}  // namespace hpcsample::output
