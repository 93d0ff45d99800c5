#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "output/analysis/imbalance.hpp"
#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/terminal/page.hpp"

namespace hpcsample::report {
namespace {

constexpr std::size_t kMembersAtEachEnd = 4;
constexpr std::size_t kMostSpreads = 12;

std::string work_bar(const ActivitySplit& split, double longest, std::size_t width) {
  const auto columns = [&](double value) {
    return longest > 0 ? static_cast<std::size_t>(std::lround(value / longest * width)) : 0;
  };
  std::string bar(columns(split.working()), '#');
  bar.resize(columns(split.total()), '.');
  return bar;
}

void print_members(const Page& page, const Balance& balance, const std::string& noun) {
  std::vector<Member> members = balance.members;
  std::stable_sort(members.begin(), members.end(), [](const Member& left, const Member& right) {
    return left.split.working() > right.split.working();
  });
  double longest = 0;
  for (const Member& member : members) longest = std::max(longest, member.split.total());
  std::vector<Row> rows;
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (index == kMembersAtEachEnd && members.size() > 2 * kMembersAtEachEnd + 1) {
      rows.push_back({.figures = {{"..."}, {}, {}},
                      .name = fmt::format("({} more)", grouped(members.size() - 2 * index))});
      index = members.size() - kMembersAtEachEnd;
    }
    const Member& member = members[index];
    rows.push_back({.figures = {{std::to_string(member.number)},
                                page.value(member.split.working()),
                                page.value(member.split.waiting())},
                    .name = work_bar(member.split, longest,
                                     std::min<std::size_t>(page.screen.width() - 32, 40))});
  }
  page.screen.table({noun, "work", "wait", "# work . wait"}, rows);
}

void print_spreads(const Page& page, const Balance& balance, const std::string& noun) {
  const auto figures = [&](double min, double mean, double max, int member) {
    return std::vector<Cell>{page.value(max - mean),
                             page.value(min),
                             page.value(mean),
                             page.value(max),
                             {std::to_string(member)}};
  };
  std::vector<Row> work = {
      {.figures = figures(balance.least_work(), balance.mean_work(),
                          balance.slowest().split.working(), balance.slowest().number),
       .name = "(all work)"}};
  std::vector<Row> waits;
  const std::size_t most = page.request.min_percent ? SIZE_MAX : kMostSpreads;
  const double least = balance.slowest().split.total() * page.request.min_percent.value_or(1) / 100;
  for (const Spread& spread : telling_spreads(page.data, balance, page.request.metric)) {
    std::vector<Row>& rows = spread.waiting ? waits : work;
    if (spread.max < least || rows.size() >= most) continue;
    rows.push_back(page.row_for(spread.function, false, TextId::kEmpty));
    rows.back().figures = figures(spread.min, spread.mean, spread.max, spread.max_member);
    if (spread.waiting) rows.back().figures.erase(rows.back().figures.begin());
  }
  page.screen.heading("Work by function (the gain is what perfect balance would save)");
  page.screen.table({"gain", "min", "mean", "max", noun, "function"}, work);
  if (!waits.empty()) page.screen.heading("Waits by call");
  page.screen.table({"min", "mean", "max", noun, "call"}, waits);
}

void print_balance(const Page& page, const Balance& balance, const std::string& noun,
                   const std::string& owner) {
  if (balance.empty()) return;
  page.screen.heading(fmt::format("{} over {}{}, slowest first", page.metric.name,
                                  counted(balance.members.size(), noun), owner));
  print_members(page, balance, noun);
  print_spreads(page, balance, noun);
}

}  // namespace

void print_imbalance(const Page& page) {
  const Dataset& data = page.data;
  const std::vector<std::string> findings = describe_imbalance(data, page.request.metric);
  if (findings.empty()) {
    return page.screen.heading(
        "There is nothing to compare: the run has neither two ranks nor a process with two working "
        "threads.");
  }
  page.screen.heading("Imbalance");
  for (const std::string& sentence : findings) page.screen.paragraph(sentence, Ink::kPlain, 2);
  print_parallel_use(page);
  print_balance(page, data.rank_balance[page.request.metric], "rank", "");
  print_distributions(page);
  const Balance& threads = data.thread_balance[page.request.metric];
  std::string owner;
  if (data.processes.size() > 1) owner = " of " + process_label(data.processes[threads.process]);
  if (data.threaded_processes > 1) {
    owner += fmt::format(" (the least balanced of {})",
                         counted(data.threaded_processes, "process", "processes"));
  }
  print_balance(page, threads, "thread", owner);
}

void print_threads(const Page& page) {
  const Dataset& data = page.data;
  const std::size_t metric = page.request.metric;
  const ActivitySplit all = data.split(metric);
  std::vector<std::size_t> activities;
  std::vector<std::string> titles = {"rank", "pid", "thread", "total"};
  for (std::size_t index = 0; index < kActivityCount; ++index) {
    if (all.values[index] <= 0.001 * all.total()) continue;
    activities.push_back(index);
    titles.emplace_back(kActivityKeys[index]);
  }
  titles.emplace_back("program");
  std::vector<Row> rows;
  for (const ThreadSummary& thread : data.threads) {
    const ProcessSummary& process = data.processes[thread.process];
    const ActivitySplit& split = thread.splits[metric];
    if (split.total() < page.least(0)) continue;
    Row row{.figures = {{process.rank ? std::to_string(*process.rank) : "-"},
                        {std::to_string(process.pid)},
                        {std::to_string(thread.number)},
                        page.value(split.total())},
            .name = process.program,
            .remark = process.host};
    for (const std::size_t index : activities) {
      row.figures.push_back({percent_text(split.values[index], split.total())});
    }
    if (thread.kind != ThreadKind::kApplication) {
      row.mark = thread.kind == ThreadKind::kLauncher ? "[launcher]" : "[idle helper]";
    }
    rows.push_back(std::move(row));
  }
  page.screen.heading("Threads, by " + page.metric.name);
  page.screen.table(titles, rows);
}

}  // namespace hpcsample::report
