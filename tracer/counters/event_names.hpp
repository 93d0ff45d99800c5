#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <string>
#include <vector>

#include "tracer/counters/events.hpp"

namespace hpcsample::tracer {

struct EventCode {
  perf_event_attr attributes{};  ///< Only what selects the event.
  std::string description;
};

/// perf's generic names, with or without `perf::`; `rNNNN`; or one of libpfm4's.
std::optional<EventCode> find_event(const std::string& name);

std::vector<EventListing> generic_events();
/// Those of this machine's processor.
std::vector<EventListing> libpfm_events();

}  // namespace hpcsample::tracer
