#pragma once

#include <string>

#include "fnbounds/analysis.hpp"

namespace hpcsample::fnbounds {

/// Takes CFI also from a debug file on this machine, if `file`, which lies at `path`, has one.
Analysis analyse_with_debug_file(const ElfFile& file, const std::string& path,
                                 AnalysisOptions options = {});

/// The helper's side of protocol.hpp: answers requests until the tracer closes the socket.
void serve(int socket);

}  // namespace hpcsample::fnbounds
