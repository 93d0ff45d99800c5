#include "test/unit/unwind/replay/toolchain.hpp"

#include "fnbounds/base/error.hpp"

namespace hpcsample::test {

std::string stack_source(const std::string& name) {
  return HPCSAMPLE_SOURCE_DIR "/test/targets/stacks/" + name;
}

std::string compile(const std::string& compiler, const std::string& source,
                    const std::string& output, const Command& flags) {
  const Result result = run(Command{compiler, "-O2", stack_source(source), "-o", output} + flags);
  if (result.exit_code != 0) throw Error("compile " + source, result.err);
  return output;
}

}  // namespace hpcsample::test
