#pragma once

#include <string>
#include <vector>

namespace hpcsample::tracer {

struct EventListing {
  std::string name;
  std::string description;
};

struct AvailableEvents {
  std::vector<EventListing> events;  ///< Each was opened for sampling just now.
  std::string note;                  ///< Why some or all are missing; may be empty.
};

/// The counter events that work on this machine, for this user.
AvailableEvents list_counter_events();

/// Whether this build knows libpfm4's event names.
bool has_libpfm();

}  // namespace hpcsample::tracer
