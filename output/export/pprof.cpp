#include <algorithm>
#include <map>
#include <protozero/pbf_writer.hpp>

#include "output/analysis/overview.hpp"
#include "output/export/exports.hpp"
#include "output/export/gzip_stream.hpp"
#include "output/export/units.hpp"

namespace hpcsample::report {
namespace {

// Field numbers of pprof's profile.proto.
enum ProfileField : std::uint8_t {
  kSampleTypeField = 1,
  kSampleField = 2,
  kMappingField = 3,
  kLocationField = 4,
  kFunctionField = 5,
  kStringField = 6,
  kDurationField = 10,
  kDefaultSampleTypeField = 14,
};
enum ValueTypeField : std::uint8_t { kTypeField = 1, kUnitField = 2 };
enum SampleField : std::uint8_t { kLocationIdsField = 1, kValuesField = 2 };
enum MappingField : std::uint8_t { kIdField = 1, kMappedFileField = 5, kHasFunctionsField = 7 };
enum LocationField : std::uint8_t { kMappingIdField = 2, kLineField = 4 };
enum LineField : std::uint8_t { kFunctionIdField = 1, kLineNumberField = 2 };
enum FunctionField : std::uint8_t { kNameField = 2, kSourceFileField = 4 };

class PprofEncoder {
 public:
  PprofEncoder(const Dataset& data, std::ostream& out) : data_(data), gzip_(out) { add_string(""); }

  void encode(const ViewRequest& request) {
    for (const MetricInfo& metric : data_.metrics) {
      const std::int64_t name = add_string(metric.name);
      const std::int64_t unit = add_string(metric.is_time ? "nanoseconds" : "count");
      add_message(kSampleTypeField, [&](protozero::pbf_writer& type) {
        type.add_int64(kTypeField, name);
        type.add_int64(kUnitField, unit);
      });
    }
    // pprof takes the first mapping for the program's.
    add_mapping(data_.processes[data_.threads.front().process].program);
    add_samples(cut_as_requested(data_.lines, request).tree);
    const std::int64_t chosen = add_string(data_.metrics[request.metric].name);
    protozero::pbf_writer profile(pending_);
    profile.add_int64(kDefaultSampleTypeField, chosen);
    profile.add_int64(kDurationField, saturated(overview_of(data_).elapsed * 1e9));
    gzip_.write(pending_);
    gzip_.finish();
  }

 private:
  static std::int64_t saturated(double value) { return std::min(value, 9e18); }

  template <typename Fill>
  void add_message(ProfileField field, Fill fill) {
    {
      protozero::pbf_writer profile(pending_);
      protozero::pbf_writer message(profile, field);
      fill(message);
    }
    constexpr std::size_t kBatch = 1 << 16;
    if (pending_.size() < kBatch) return;
    gzip_.write(pending_);
    pending_.clear();
  }

  std::int64_t add_string(const std::string& text) {
    const auto [entry, added] = strings_.try_emplace(text, strings_.size());
    if (added) protozero::pbf_writer(pending_).add_string(kStringField, text);
    return entry->second;
  }

  std::uint64_t add_mapping(const std::string& module) {
    const std::int64_t name = add_string(module);
    const auto [entry, added] = mappings_.try_emplace(name, mappings_.size() + 1);
    const std::uint64_t id = entry->second;
    if (!added) return id;
    add_message(kMappingField, [&](protozero::pbf_writer& mapping) {
      mapping.add_uint64(kIdField, id);
      mapping.add_int64(kMappedFileField, name);
      mapping.add_bool(kHasFunctionsField, true);  // Or pprof would look for the binary.
    });
    return id;
  }

  std::uint64_t add_function(const SourceSite& site) {
    const auto [id, added] =
        functions_.find_or_add(pair_key(raw(site.function), raw(site.source.file)), next_function_);
    if (!added) return id;
    const std::int64_t name = add_string(data_.names.name(site.function));
    const std::int64_t file = add_string(data_.names[site.source.file]);
    add_message(kFunctionField, [&](protozero::pbf_writer& function) {
      function.add_uint64(kIdField, next_function_);
      function.add_int64(kNameField, name);
      function.add_int64(kSourceFileField, file);
    });
    return next_function_++;
  }

  /// `sites` are a real function and those inlined into it; pprof lists the innermost first.
  std::uint64_t add_location(const std::vector<SiteId>& sites) {
    const auto [entry, added] = locations_.try_emplace(sites, locations_.size() + 1);
    const std::uint64_t id = entry->second;
    if (!added) return id;
    const std::uint64_t mapping =
        add_mapping(data_.names.module(data_.names[sites.back()].function));
    std::vector<std::uint64_t> functions;
    functions.reserve(sites.size());
    for (const SiteId site : sites) functions.push_back(add_function(data_.names[site]));
    add_message(kLocationField, [&](protozero::pbf_writer& location) {
      location.add_uint64(kIdField, id);
      location.add_uint64(kMappingIdField, mapping);
      for (std::size_t index = 0; index < sites.size(); ++index) {
        protozero::pbf_writer line(location, kLineField);
        line.add_uint64(kFunctionIdField, functions[index]);
        line.add_int64(kLineNumberField, data_.names[sites[index]].source.line);
      }
    });
    return id;
  }

  void add_samples(const CallTree& tree) {
    std::vector<WholeUnits> units;
    units.reserve(data_.metrics.size());
    for (const MetricInfo& metric : data_.metrics) units.emplace_back(metric.is_time ? 1e9 : 1);
    std::vector<std::uint64_t> locations(tree.size());  // Of the frame that ends at each node.
    std::vector<Node> callers(tree.size());             // The node at which its caller ends.
    for (Node node = 1; node < tree.size(); ++node) {
      std::vector<SiteId> sites;
      Node at = node;
      do {
        sites.push_back(tree.site(at));
        at = tree.parent(at);
      } while (at != kRoot && data_.names[sites.back()].inlined);
      callers[node] = at;
      locations[node] = add_location(sites);

      std::vector<std::int64_t> values;
      for (std::size_t metric = 0; metric < units.size(); ++metric) {
        values.push_back(saturated(units[metric].next(tree.self(metric)[node])));
      }
      if (*std::max_element(values.begin(), values.end()) == 0) continue;
      std::vector<std::uint64_t> stack;
      for (at = node; at != kRoot; at = callers[at]) stack.push_back(locations[at]);
      add_message(kSampleField, [&](protozero::pbf_writer& sample) {
        sample.add_packed_uint64(kLocationIdsField, stack.begin(), stack.end());
        sample.add_packed_int64(kValuesField, values.begin(), values.end());
      });
    }
  }

  const Dataset& data_;
  GzipStream gzip_;
  std::string pending_;
  std::map<std::string, std::int64_t> strings_;
  std::map<std::int64_t, std::uint64_t> mappings_;
  std::map<std::vector<SiteId>, std::uint64_t> locations_;
  KeyIndex functions_;
  std::uint32_t next_function_ = 1;
};

}  // namespace

void write_pprof(const Dataset& data, const ViewRequest& request, std::ostream& out) {
  PprofEncoder(data, out).encode(request);
}

}  // namespace hpcsample::report
