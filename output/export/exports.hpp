#pragma once

#include <ostream>

#include "output/analysis/comparison.hpp"
#include "output/analysis/dataset.hpp"
#include "output/analysis/view.hpp"

// ViewRequest::depth and ViewRequest::min_percent add what they hide to its caller, so totals stay.
namespace hpcsample::report {

/// `root;...;leaf VALUE`, in whole microseconds or events.
void write_folded(const Dataset& data, const ViewRequest& request, std::ostream& out);
/// `root;...;leaf BEFORE AFTER`, for differential flame graphs.
void write_folded(const Comparison& comparison, std::ostream& out);

void write_json(const Dataset& data, const ViewRequest& request, std::ostream& out);
void write_json(const Comparison& comparison, std::ostream& out);

/// The table of ViewRequest::view; the flat one for the summary.
void write_csv(const Dataset& data, const ViewRequest& request, std::ostream& out);

/// A gzipped profile.proto with every metric.
void write_pprof(const Dataset& data, const ViewRequest& request, std::ostream& out);

void write_speedscope(const Dataset& data, const ViewRequest& request, std::ostream& out);

/// The threads' timelines. Without traces, the merged tree is laid out along the time axis.
void write_chrome_trace(const Dataset& data, const ViewRequest& request, std::ostream& out);

}  // namespace hpcsample::report
