#include "tracer/cli_report/structure_export.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <deque>
#include <map>
#include <span>

#include "fnbounds/base/text.hpp"
#include "output/analysis/profile_files.hpp"
#include "output/analysis/profile_queue.hpp"
#include "output/analysis/quantity.hpp"
#include "output/format/input_file.hpp"
#include "output/loops/structure_file.hpp"
#include "output/names/named_code_file.hpp"
#include "output/pack/open_measurement.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli_report/destination.hpp"

namespace hpcsample::tracer {
namespace {

/// hpcprof knows a module by its path alone, so of two builds at one path the first is taken.
std::vector<output::SampledModule> sampled_modules(const std::vector<std::string>& directories) {
  const std::vector<report::ProfileFile> files = report::find_profiles(directories);
  report::ProfileQueue queue(files);
  std::map<std::string, output::SampledModule> by_path;
  for (const report::ProfileFile& file : files) {
    try {
      const output::Profile profile = queue.take();
      for (const output::ProfileNode& node : profile.nodes) {
        if (node.kind != output::NodeKind::kFrame) continue;
        const output::ModuleEntry& entry = profile.modules[node.module];
        if (output::is_named_code(entry)) continue;  // The sampler has written its file.
        output::SampledModule& module = by_path[entry.path];
        if (module.addresses.empty()) module = {directories[file.directory], entry};
        if (module.entry.saved_as == entry.saved_as) module.addresses.insert(node.address);
      }
    } catch (const Error& error) {
      cli::say(std::string("Skipped: ") + error.what());
    }
  }
  std::vector<output::SampledModule> modules;
  modules.reserve(by_path.size());
  for (auto& entry : by_path) modules.push_back(std::move(entry.second));
  if (modules.empty()) {
    throw Error("write the structure of " + printable(directories.front()), "it holds no sample");
  }
  return modules;
}

/// Such as hpcstruct's own, which covers the whole binary.
bool is_foreign_structure(const std::string& path) try {
  output::InputFile file(path);
  std::string start;
  file.read(start, output::kStructureOpening.size());
  return start != output::kStructureOpening;
} catch (const Error&) {
  return false;
}

class StructureExport {
 public:
  void write_file(const std::string& path, std::span<const output::SampledModule> modules) {
    write_to(path, [&](std::ostream& out) {
      out << output::kStructureOpening;
      for (const auto& module : modules) write_module_structure(module, resolver_, loops_, out);
      out << output::kStructureClosing;
    });
  }

  void write_folder(const std::string& folder, std::span<const output::SampledModule> modules) {
    if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) {
      throw Error::from_errno("make " + printable(folder), errno,
                              "Give -o a folder that you can write, or a FILE.hpcstruct.");
    }
    std::map<std::string_view, int> uses;
    std::size_t kept = 0;
    for (const output::SampledModule& module : modules) {
      const std::string_view name = base_name(module.entry.path);
      const int use = ++uses[name];
      const std::string path =
          fmt::format("{}/{}{}.hpcstruct", folder, name, use > 1 ? fmt::format("-{}", use) : "");
      if (is_foreign_structure(path)) {
        ++kept;
      } else {
        write_file(path, {&module, 1});
      }
    }
    cli::say(fmt::format(
        "wrote {} into {}{}", report::counted(modules.size() - kept, "structure file"),
        printable(folder), kept > 0 ? fmt::format(", and kept {} that it had already", kept) : ""));
  }

 private:
  Notify notify_ = [](const std::string& text) { cli::say(text); };
  output::NameResolver resolver_{{}, notify_};
  output::LoopSource loops_{notify_};
};

}  // namespace

void export_structure(const std::vector<std::string>& directories, const std::string& output) {
  output::Peers alone;
  std::deque<output::OpenMeasurement> opened;
  for (const std::string& directory : directories) opened.emplace_back(directory, alone);
  if (output == "-" || output.ends_with(".hpcstruct")) {
    StructureExport().write_file(output, sampled_modules(directories));
  } else if (!output.empty()) {
    StructureExport().write_folder(output, sampled_modules(directories));
  } else {
    for (const std::string& directory : directories) {
      StructureExport().write_folder(directory + "/structs", sampled_modules({directory}));
    }
  }
}

}  // namespace hpcsample::tracer
