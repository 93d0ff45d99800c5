#include <fmt/core.h>

#include <algorithm>

#include "output/analysis/loop_totals.hpp"
#include "output/analysis/quantity.hpp"
#include "output/findings/detectors.hpp"

namespace hpcsample::report {
namespace {

using fnbounds::Dependence;
using fnbounds::LoopBody;

/// Of a loop's time, if it worked on eight values at once.
constexpr double kMostSavedByVectors = 7.0 / 8;

bool is_strided(const LoopBody& body) {
  // A vector loop whose stride is set at run time is most likely a tuned, blocked kernel.
  const bool is_plain =
      body.stride > 0 || (body.vector_operations == 0 && body.dependence != Dependence::kUnknown);
  // One access and no arithmetic is how programs touch each page of new memory.
  const bool does_work = body.strided_accesses > 1 || body.dependence != Dependence::kUnknown;
  return is_plain && does_work && body.strided_accesses > body.irregular_accesses;
}

/// Only where the instructions show no obstacle: no call, branch, indirection or recurrence.
bool could_be_vectorised(const LoopBody& body) {
  return body.scalar_operations > 0 && body.vector_operations == 0 &&
         body.sequential_accesses > 0 && body.irregular_accesses == 0 &&
         (body.dependence == Dependence::kNone || body.dependence == Dependence::kReduction);
}

/// A library without lines is somebody else's to change.
bool can_be_changed(const RunFacts& run, const NamedLoop& loop) {
  const std::string& module = run.names.module(loop.function);
  return loop.source.line != 0 ||
         std::any_of(run.data.processes.begin(), run.data.processes.end(),
                     [&](const ProcessSummary& process) { return process.program == module; });
}

std::string vector_use(double share) {
  if (share < 0.005) return "It uses no vector instructions";
  return fmt::format("It does {:.0f}% of its arithmetic on vectors", 100 * share);
}

void describe_strided(const LoopBody& body, Finding& finding) {
  finding.title = body.vector_operations == 0 ? "A scalar loop strides through memory"
                                              : "A loop strides through memory";
  const std::size_t all =
      body.strided_accesses + body.sequential_accesses + body.irregular_accesses;
  const std::string which =
      body.strided_accesses == all
          ? "each of its array accesses jumps"
          : fmt::format("{} of its {} array accesses {}", body.strided_accesses, all,
                        body.strided_accesses == 1 ? "jumps" : "jump");
  finding.evidence += fmt::format(", and {} {}.", which,
                                  body.stride > 0 ? grouped(body.stride) + " bytes an iteration"
                                                  : "by a step that is set at run time");
  finding.advice =
      "Swap the loops or the array's dimensions, so that the inner loop visits neighbouring "
      "elements.";
}

void describe_scalar(const LoopBody& body, Finding& finding) {
  finding.title = "A loop over arrays uses no vector instructions";
  finding.evidence += ", although no call, branch or recurrence stands in the way.";
  finding.advice = body.dependence == Dependence::kReduction
                       ? "If its sum may be reordered, use `#pragma omp simd reduction` or "
                         "-ffast-math, with -O3."
                       : "Compile with -O3 -march=native. If the arrays never overlap, say so with "
                         "`restrict` or `#pragma omp simd`.";
}

}  // namespace

void find_scalar_loops(const RunFacts& run, std::vector<Finding>& findings) {
  const double total = run.data.lines.total(run.cpu);
  for (const LoopTotal& row : loop_totals(run.data.lines, run.names, run.cpu).rows) {
    const NamedLoop& loop = row.main_copy;
    const bool strided = is_strided(loop.body);
    // A vectorised loop has a scalar copy for what is left over.
    if (!strided && (!could_be_vectorised(loop.body) || row.vector_share > 0.1)) continue;
    const double time = row.costs[run.cpu].self;
    if (loop.approximate || !run.is_well_sampled(run.cpu, time)) continue;
    const double saving = run.slowdown * run.on_slowest_thread(loop.function, run.cpu, time) *
                          (strided ? 1 : kMostSavedByVectors);
    if (saving < run.least_saving || !can_be_changed(run, loop)) continue;
    Finding& finding = findings.emplace_back(
        Finding{.kind = FindingKind::kScalarLoop,
                .function = loop.function,
                .source = loop.source,
                .who = run.ranks_in(loop.function),
                .evidence = fmt::format("The loop takes {} ({}) of the {}. {}", seconds_text(time),
                                        percent_text(time, total), run.time_name(run.cpu),
                                        vector_use(row.vector_share)),
                .saving = saving,
                .options = {"--view", "loops", "--focus", run.focus_on(loop.function)}});
    (strided ? describe_strided : describe_scalar)(loop.body, finding);
  }
}

}  // namespace hpcsample::report
