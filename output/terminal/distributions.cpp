#include <fmt/core.h>

#include <algorithm>

#include "output/analysis/distribution.hpp"
#include "output/analysis/quantity.hpp"
#include "output/terminal/page.hpp"

namespace hpcsample::report {
namespace {

/// Fewer are all in the list of members.
constexpr std::size_t kLeastForHistogram = 10;
constexpr std::size_t kMostOutliers = 8;

void print_histogram(const Page& page, const Distribution& distribution, const std::string& noun) {
  const std::vector<std::size_t>& counts = distribution.histogram;
  const std::size_t highest = *std::max_element(counts.begin(), counts.end());
  const std::size_t width = std::clamp<std::size_t>(page.screen.width() - 34, 1, 40);
  const double step = (distribution.most - distribution.least) / counts.size();
  std::vector<Row> rows;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    rows.push_back({.figures = {page.value(distribution.least + index * step),
                                page.value(distribution.least + (index + 1) * step),
                                {grouped(counts[index])}},
                    .name = std::string((counts[index] * width + highest - 1) / highest, '#')});
  }
  page.screen.table({"from", "to", noun + "s", ""}, rows);
}

void print_outliers(const Page& page, const Distribution& distribution, const std::string& noun) {
  const std::vector<Distribution::Item>& outliers = distribution.outliers;
  if (outliers.empty()) return page.screen.paragraph("No " + noun + " stands out.", Ink::kPlain, 2);
  page.screen.paragraph(fmt::format("{} far from the median:", counted(outliers.size(), noun)),
                        Ink::kPlain, 2);
  std::vector<Row> rows;
  for (const Distribution::Item& item : outliers) {
    if (rows.size() == kMostOutliers) {
      rows.push_back({.figures = {{"..."}, {}},
                      .name = fmt::format("({} more)", grouped(outliers.size() - rows.size()))});
      break;
    }
    rows.push_back(
        {.figures = {page.value(item.work), {percent_text(item.work, distribution.median)}},
         .name = item.host.empty() ? item.name : item.name + " on " + item.host});
  }
  page.screen.table({"work", "of median", noun}, rows);
}

void print_distribution(const Page& page, const Distribution& distribution, const std::string& noun,
                        std::string_view what) {
  page.screen.heading(fmt::format("{} over {}", what, counted(distribution.count, noun)));
  page.screen.paragraph(
      fmt::format("Least {}, median {}, most {}.", value_text(page.metric, distribution.least),
                  value_text(page.metric, distribution.median),
                  value_text(page.metric, distribution.most)),
      Ink::kPlain, 2);
  if (distribution.count >= kLeastForHistogram) print_histogram(page, distribution, noun);
  // With fewer than five, the middle half includes every one.
  if (distribution.count >= 5) print_outliers(page, distribution, noun);
}

}  // namespace

void print_distributions(const Page& page) {
  const Distribution ranks = distribution_over_ranks(page.data, page.request.metric);
  if (ranks.count < kLeastForHistogram) return;
  print_distribution(page, ranks, "rank", "Work");
  const Distribution hosts = distribution_over_hosts(page.data, page.request.metric);
  if (hosts.count > 1) print_distribution(page, hosts, "host", "Mean work of a rank");
}

}  // namespace hpcsample::report
