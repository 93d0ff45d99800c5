#include "tracer/counters/events.hpp"

#include <cerrno>

#include "fnbounds/base/error.hpp"
#include "tracer/counters/counter_event.hpp"
#include "tracer/counters/event_names.hpp"

namespace hpcsample::tracer {

AvailableEvents list_counter_events() {
  AvailableEvents available;
  const auto try_event = [&](const EventListing& listing) -> std::optional<Error> {
    try {
      const CounterEvent event({.name = listing.name});
      available.events.push_back(listing);
      return std::nullopt;
    } catch (const Error& error) {
      return error;
    }
  };
  bool has_hardware = false;
  for (const EventListing& listing : generic_events()) {
    const std::optional<Error> refusal = try_event(listing);
    if (listing.name != "cycles") continue;
    has_hardware = !refusal;
    if (refusal) {
      const std::string_view message = refusal->what();
      available.note = refusal->code() == ENOENT ? "this machine has no hardware counters"
                                                 : message.substr(0, message.find('\n'));
    }
  }
  if (!has_hardware) return available;
  for (const EventListing& listing : libpfm_events()) try_event(listing);
  if (!has_libpfm())
    available.note = "this build lacks libpfm4: give the processor's own events as rNNNN";
  return available;
}

}  // namespace hpcsample::tracer
