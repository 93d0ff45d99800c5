#include "tracer/counters/event_names.hpp"

#if HPCSAMPLE_HAVE_PFM
#include <perfmon/pfmlib_perf_event.h>
#endif
#include <strings.h>

#include <array>

#include "fnbounds/base/text.hpp"

namespace hpcsample::tracer {
namespace {

struct GenericEvent {
  const char* name;
  const char* alias;
  std::uint32_t type;
  std::uint64_t config;
  const char* description;
};

constexpr std::uint32_t kHardware = PERF_TYPE_HARDWARE;
constexpr std::uint32_t kSoftware = PERF_TYPE_SOFTWARE;
constexpr std::array<GenericEvent, 18> kGenericEvents = {{
    {"cycles", "cpu-cycles", kHardware, PERF_COUNT_HW_CPU_CYCLES, "Processor cycles"},
    {"instructions", "", kHardware, PERF_COUNT_HW_INSTRUCTIONS, "Instructions retired"},
    {"cache-references", "", kHardware, PERF_COUNT_HW_CACHE_REFERENCES,
     "Last-level cache accesses"},
    {"cache-misses", "", kHardware, PERF_COUNT_HW_CACHE_MISSES, "Last-level cache misses"},
    {"branches", "branch-instructions", kHardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
     "Branches retired"},
    {"branch-misses", "", kHardware, PERF_COUNT_HW_BRANCH_MISSES, "Mispredicted branches"},
    {"bus-cycles", "", kHardware, PERF_COUNT_HW_BUS_CYCLES, "Bus cycles"},
    {"ref-cycles", "", kHardware, PERF_COUNT_HW_REF_CPU_CYCLES, "Cycles at the nominal frequency"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", kHardware,
     PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, "Cycles stalled in issue"},
    {"stalled-cycles-backend", "idle-cycles-backend", kHardware,
     PERF_COUNT_HW_STALLED_CYCLES_BACKEND, "Cycles stalled in retirement"},
    {"cpu-clock", "", kSoftware, PERF_COUNT_SW_CPU_CLOCK,
     "Nanoseconds on a CPU, by the CPU's timer"},
    {"task-clock", "", kSoftware, PERF_COUNT_SW_TASK_CLOCK,
     "Nanoseconds on a CPU, by the thread's clock"},
    {"page-faults", "faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS, "Page faults"},
    {"minor-faults", "", kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MIN,
     "Page faults served from memory"},
    {"major-faults", "", kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "Page faults that needed I/O"},
    {"context-switches", "cs", kSoftware, PERF_COUNT_SW_CONTEXT_SWITCHES, "Context switches"},
    {"cpu-migrations", "migrations", kSoftware, PERF_COUNT_SW_CPU_MIGRATIONS,
     "Moves to another CPU"},
    {"alignment-faults", "", kSoftware, PERF_COUNT_SW_ALIGNMENT_FAULTS,
     "Unaligned accesses that the kernel completed"},
}};

EventCode event_code(std::uint32_t type, std::uint64_t config, std::string description) {
  EventCode code{.description = std::move(description)};
  code.attributes.type = type;
  code.attributes.config = config;
  return code;
}

#if HPCSAMPLE_HAVE_PFM

bool libpfm_is_ready() {
  static const bool kReady = pfm_initialize() == PFM_SUCCESS;
  return kReady;
}

std::optional<pfm_event_info_t> libpfm_event(int index) {
  pfm_event_info_t event{};
  event.size = sizeof event;
  if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS) return std::nullopt;
  return event;
}

std::optional<EventCode> find_libpfm_event(const std::string& name) {
  EventCode code;
  code.attributes.size = sizeof code.attributes;
  pfm_perf_encode_arg_t request{.attr = &code.attributes, .size = sizeof request};
  if (!libpfm_is_ready() || pfm_get_os_event_encoding(name.c_str(), PFM_PLM0 | PFM_PLM3,
                                                      PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS) {
    return std::nullopt;
  }
  const auto event = libpfm_event(request.idx);
  code.description = event && event->desc != nullptr ? event->desc : name;
  return code;
}

/// Many events count nothing without one of their unit masks, so those are listed in their place.
void list_libpfm_event(const pfm_event_info_t& event, std::vector<EventListing>& listings) {
  const std::size_t before = listings.size();
  for (int index = 0; index < event.nattrs; ++index) {
    pfm_event_attr_info_t mask{};
    mask.size = sizeof mask;
    if (pfm_get_event_attr_info(event.idx, index, PFM_OS_PERF_EVENT, &mask) == PFM_SUCCESS &&
        mask.type == PFM_ATTR_UMASK) {
      listings.push_back(
          {std::string(event.name) + ":" + mask.name, mask.desc != nullptr ? mask.desc : ""});
    }
  }
  if (listings.size() == before)
    listings.push_back({event.name, event.desc != nullptr ? event.desc : ""});
}

#else

std::optional<EventCode> find_libpfm_event(const std::string& /*name*/) { return std::nullopt; }

#endif

}  // namespace

bool has_libpfm() { return HPCSAMPLE_HAVE_PFM != 0; }

std::optional<EventCode> find_event(const std::string& name) {
  const char* plain = name.c_str() + (::strncasecmp(name.c_str(), "perf::", 6) == 0 ? 6 : 0);
  for (const GenericEvent& event : kGenericEvents) {
    if (::strcasecmp(plain, event.name) == 0 ||
        (*plain != '\0' && ::strcasecmp(plain, event.alias) == 0)) {
      return event_code(event.type, event.config, event.description);
    }
  }
  if (*plain == 'r') {
    const std::string_view digits = plain + 1;
    if (const auto config =
            parse_integer<std::uint64_t>(digits.substr(digits.starts_with("0x") ? 2 : 0), 16)) {
      return event_code(PERF_TYPE_RAW, *config, "Raw processor event " + name);
    }
  }
  return find_libpfm_event(name);
}

std::vector<EventListing> generic_events() {
  std::vector<EventListing> listings;
  listings.reserve(kGenericEvents.size());
  for (const GenericEvent& event : kGenericEvents)
    listings.push_back({event.name, event.description});
  return listings;
}

std::vector<EventListing> libpfm_events() {
  std::vector<EventListing> listings;
#if HPCSAMPLE_HAVE_PFM
  for (int number = PFM_PMU_NONE; libpfm_is_ready() && number < PFM_PMU_MAX; ++number) {
    pfm_pmu_info_t unit{};
    unit.size = sizeof unit;
    if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(number), &unit) != PFM_SUCCESS ||
        unit.is_present == 0 || unit.type != PFM_PMU_TYPE_CORE) {
      continue;
    }
    for (int index = unit.first_event; index != -1; index = pfm_get_event_next(index)) {
      if (const auto event = libpfm_event(index)) list_libpfm_event(*event, listings);
    }
  }
#endif
  return listings;
}

}  // namespace hpcsample::tracer
