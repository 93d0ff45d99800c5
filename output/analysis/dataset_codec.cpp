#include "output/analysis/dataset_codec.hpp"

#include <algorithm>

#include "output/analysis/name_import.hpp"
#include "output/pack/plain_data.hpp"

namespace hpcsample::output::plain {

/// The names are stored before all else, so that ids can be checked against them.
template <>
struct Codec<report::NameTable> {
  static void write(ByteWriter&, const report::NameTable&) {}
  static void read(ByteReader&, report::NameTable&) {}
};

template <>
struct Codec<report::CallTree> {
  static void write(ByteWriter& out, const report::CallTree& tree) {
    out.u32(tree.size());
    for (report::Node node = 1; node < tree.size(); ++node)
      out.u32(tree.parent(node)).u32(raw(tree.site(node)));
    out.u32(tree.metric_count());
    for (std::size_t metric = 0; metric < tree.metric_count(); ++metric) {
      for (const double value : tree.self(metric)) out.f64(value);
    }
    plain::write(out, tree.waits());
  }

  static void read(ByteReader& in, report::CallTree& tree) {
    const std::size_t size = in.fitting(in.u32(), 1);
    for (report::Node node = 1; node < size; ++node) {
      const report::Node parent = in.u32();
      if (parent >= node || tree.child(parent, report::SiteId{in.u32()}) != node)
        in.fail("has a broken tree");
    }
    const std::size_t metrics = in.fitting(in.u32(), tree.size() * sizeof(double));
    for (std::size_t metric = 0; metric < metrics; ++metric) {
      tree.add_metric();
      for (report::Node node = 0; node < tree.size(); ++node) tree.add(node, metric, in.f64());
    }
    report::CallTree::Waits waits;
    plain::read(in, waits);
    for (const auto& [place, seconds] : waits) tree.add_wait(place.first, place.second, seconds);
  }
};

}  // namespace hpcsample::output::plain

namespace hpcsample::report {
namespace {

/// Raise it when a field changes its meaning but not its type.
constexpr std::string_view kDatasetVersion = "hpcsample summary 1 ";

std::string dataset_description() {
  std::string text(kDatasetVersion);
  output::plain::describe<NameLists>(text);
  output::plain::describe<Dataset>(text);
  return text;
}

bool is_sound(const CallTree& tree, const Dataset& data) {
  for (Node node = 1; node < tree.size(); ++node) {
    if (raw(tree.site(node)) >= data.names.site_count()) return false;
  }
  return tree.metric_count() == data.metrics.size() &&
         std::all_of(tree.waits().begin(), tree.waits().end(), [&](const auto& wait) {
           return wait.first.first < tree.size() &&
                  raw(wait.first.second) < data.names.text_count();
         });
}

bool is_sound(const Dataset& data) {
  const auto has_threads = [&](const std::vector<ThreadSummary>& threads) {
    return std::all_of(threads.begin(), threads.end(), [&](const ThreadSummary& thread) {
      return thread.process < data.processes.size() && thread.splits.size() == data.metrics.size();
    });
  };
  const auto has_balances = [&](const std::vector<Balance>& balances) {
    return balances.size() == data.metrics.size() &&
           std::all_of(balances.begin(), balances.end(), [&](const Balance& balance) {
             return balance.process < std::max<std::size_t>(data.processes.size(), 1);
           });
  };
  return is_sound(data.lines, data) && is_sound(data.functions, data) &&
         has_threads(data.threads) && has_threads(data.set_aside) &&
         has_balances(data.rank_balance) && has_balances(data.thread_balance);
}

}  // namespace

std::string encode_dataset(const Dataset& data) {
  output::ByteWriter out;
  out.str(dataset_description());
  output::plain::write(out, NameLists::of(data.names));
  output::plain::write(out, data);
  return out.take();
}

std::optional<Dataset> decode_dataset(std::string_view bytes) {
  output::ByteReader in(bytes, "summary");
  if (in.str() != dataset_description()) return std::nullopt;
  NameLists lists;
  output::plain::read(in, lists);
  Dataset data;
  // Into a new table, every name gets the id that it had.
  const NameImport ids(data.names, std::move(lists));
  output::plain::read(in, data);
  output::plain::for_each_enum(data, ids);
  if (!in.at_end() || !is_sound(data)) in.fail("does not fit together");
  return data;
}

}  // namespace hpcsample::report
