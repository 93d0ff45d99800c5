#include "tracer/cli/information.hpp"

#include <algorithm>

#include "tracer/counters/events.hpp"

namespace hpcsample::cli {
namespace {

std::string event_lines(const std::vector<tracer::EventListing>& events) {
  constexpr std::size_t kNameWidth = 28;
  std::string text;
  for (const tracer::EventListing& event : events) {
    const std::size_t padding = kNameWidth - std::min(event.name.size(), kNameWidth - 2);
    text += "  " + event.name + std::string(padding, ' ') + event.description + "\n";
  }
  return text;
}

}  // namespace

std::string version_text() {
  return "hpcsample " HPCSAMPLE_VERSION "\nbuilt with: " HPCSAMPLE_BUILT_WITH
         "\nmeasurement formats: 04.00 and 02.00\n";
}

std::string event_list_text() {
  std::string text = "Timers, as NAME@MICROSECONDS or NAME@fHERTZ:\n" +
                     event_lines({{"CPUTIME", "Time in which a thread computes"},
                                  {"REALTIME", "Wall time of a thread, waits included"},
                                  {"WALLCLOCK", "hpcrun's old name for CPUTIME"}});
  const tracer::AvailableEvents counters = tracer::list_counter_events();
  if (!counters.events.empty()) {
    text += "\nCounters, as NAME@EVENTS or NAME@fHERTZ:\n" + event_lines(counters.events);
  }
  if (!counters.note.empty()) text += "\n" + counters.note + "\n";
  return text;
}

}  // namespace hpcsample::cli
