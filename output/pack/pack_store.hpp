#pragma once

#include <memory>
#include <string>
#include <utility>

#include "output/format/file_store.hpp"
#include "output/pack/host_pack.hpp"

namespace hpcsample::output {

/// A FileStore in a host's pack. A name is taken only if this sampler has used it; readers keep
/// different samplers' profiles of one name apart.
class PackStore final : public FileStore {
 public:
  explicit PackStore(std::shared_ptr<HostPack> pack) : pack_(std::move(pack)) {}

  [[nodiscard]] const std::string& path() const override { return pack_->directory(); }
  [[nodiscard]] int fd() const override { return pack_->directory_fd(); }
  [[nodiscard]] bool deleted() const override { return pack_->deleted(); }
  /// Other samplers may have the pack open, so it stays.
  void remove_if_unused() override {}

  bool create(const std::string& name, std::string_view content) override;
  void append(const std::string& name, std::string_view bytes) override;
  void append_records(const std::string& name, std::uint64_t size,
                      std::string_view records) override;
  bool move(const std::string& from, const std::string& to) override;
  [[nodiscard]] UniqueFd open(const std::string& name) const override;
  void stage_in(const std::string& folder, const std::function<bool(int fd)>& write) override;
  bool publish_new(const std::string& name) override;
  void publish_over(const std::string& name, Replacement how) override;
  void remove(const std::string& name) const override;
  void provide(const std::string& name, std::string_view content) override;

 private:
  std::shared_ptr<HostPack> pack_;
  UniqueFd staged_;
};

}  // namespace hpcsample::output
