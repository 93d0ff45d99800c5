#pragma once

#include <functional>
#include <ostream>
#include <string>

namespace hpcsample::tracer {

/// Empty and "-" mean standard output.
bool is_standard_output(const std::string& path);

/// Has `write` fill the file at `path`, which keeps its old content if that fails. A reader that
/// leaves early, as `head` does, ends it quietly. Throws Error.
void write_to(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace hpcsample::tracer
