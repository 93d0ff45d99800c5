#pragma once

#include <string>

#include "test/support/child.hpp"

namespace hpcsample::test {

/// The path of a file in test/targets/stacks.
std::string stack_source(const std::string& name);

/// Runs `compiler` with -O2 on stack_source(source) and returns `output`. Throws if it fails.
std::string compile(const std::string& compiler, const std::string& source,
                    const std::string& output, const Command& flags = {});

}  // namespace hpcsample::test
