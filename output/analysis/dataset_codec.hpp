#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// For another rank, or for the summary in a merged file. The bytes begin with a description of
/// Dataset's fields, because those change from one release to the next.
std::string encode_dataset(const Dataset& data);

/// Nothing if an hpcsample with other fields wrote it. Throws output::Malformed.
std::optional<Dataset> decode_dataset(std::string_view bytes);

}  // namespace hpcsample::report
