#include "output/web/page_template.hpp"

#include <string_view>

#include "output/web/packed_numbers.hpp"

namespace hpcsample::report {
namespace {

// Not a string_view: some compilers give up on measuring so long a text while they compile.
constexpr const char* kPageTemplate =
#include "page_template.inc"
    ;
constexpr std::string_view kDataMarker = "{\"data\": \"goes here\"}";

}  // namespace

void write_page(std::ostream& out, const std::function<void(JsonWriter&)>& write_fields) {
  const std::string_view page = kPageTemplate;
  const std::size_t marker = page.find(kDataMarker);
  out << page.substr(0, marker);
  JsonWriter json(out);
  json.object([&] {
    json.key("activities").array([&] {
      for (std::size_t index = 0; index < kActivityCount; ++index) {
        json.object([&] {
          json.field("key", kActivityKeys[index]).field("label", kActivityLabels[index]);
          json.field("waiting", is_waiting(static_cast<ActivityKind>(index)));
        });
      }
    });
    write_fields(json);
  });
  out << page.substr(marker + kDataMarker.size());
}

void write_page_metric(JsonWriter& json, const MetricInfo& metric) {
  json.field("name", metric.name).field("isTime", metric.is_time);
  json.field("units", units_per_value(metric));
}

}  // namespace hpcsample::report
