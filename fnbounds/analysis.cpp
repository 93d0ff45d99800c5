#include "fnbounds/analysis.hpp"

#include "fnbounds/base/error.hpp"
#include "fnbounds/call_frames.hpp"
#include "fnbounds/function_finder.hpp"

namespace hpcsample::fnbounds {

Analysis analyse(const ElfFile& file, AnalysisOptions options) {
  CallFrames frames =
      options.use_call_frames ? collect_call_frames(file, options.debug_file) : CallFrames{};
  Analysis analysis{.build_id = file.build_id(),
                    .build_id_address = file.build_id_address(),
                    .entry = file.entry(),
                    .segments = file.segments(),
                    .functions = std::make_shared<const FunctionTable>(
                        find_functions(file, frames.ranges, options.discover)),
                    .call_frames = std::move(frames.image),
                    .damage = file.damage()};
  analysis.python = find_python(file, *analysis.functions);
  if (file.changed() || (options.debug_file != nullptr && options.debug_file->changed())) {
    throw Error("read a binary", "it was overwritten meanwhile");
  }
  return analysis;
}

}  // namespace hpcsample::fnbounds
