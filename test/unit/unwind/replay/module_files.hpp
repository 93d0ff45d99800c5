#pragma once

#include <deque>
#include <map>

#include "tracer/capture/mappings.hpp"
#include "unwind/unwinder.hpp"

namespace hpcsample::test {

/// A CodeMap over files on disk, analysed in this process. The vDSO is taken to be ours.
class ModuleFiles final : public unwind::CodeMap {
 public:
  explicit ModuleFiles(fnbounds::AnalysisOptions options = {}) : options_(options) {}

  void map(const std::vector<tracer::Mapping>& mappings);
  unwind::CodeRegion find(RuntimeAddr address, Confidence confidence) override;

  [[nodiscard]] std::uint64_t runtime_address(const Frame& frame) const;
  /// Outermost first, as "_start;main;libc.so.6+0x27249".
  [[nodiscard]] std::string describe(const CallPath& path) const;

 private:
  struct Loaded {
    std::string path;
    std::unique_ptr<unwind::Module> module;
    LoadBias bias;
  };

  std::size_t load(const tracer::Mapping& mapping);

  fnbounds::AnalysisOptions options_;
  std::deque<Loaded> loaded_;
  std::vector<unwind::CodeRegion> regions_;
};

}  // namespace hpcsample::test
