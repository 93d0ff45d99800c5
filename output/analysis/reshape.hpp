#pragma once

#include <functional>
#include <vector>

#include "output/analysis/call_tree.hpp"

namespace hpcsample::report {

/// A tree made from another, and where each of the other's nodes went. Totals are kept.
struct Reshaped {
  CallTree tree;
  std::vector<Node> target;
};

/// Merges the lines of a function.
Reshaped by_function(const CallTree& tree, const NameTable& names);

/// Merges all that has one name, whatever its module and whether or not it was inlined.
Reshaped by_name(const CallTree& tree, const NameTable& names);

/// Whether without_internals() hides a frame at `site`, below a caller with that activity.
bool is_internal(ActivityKind caller, const SourceSite& site, const NameTable& names);

/// Hides what a program's author cannot change: the insides of MPI calls and of OpenMP waits, and
/// what the C library inlined.
Reshaped without_internals(const CallTree& tree, const NameTable& names);

/// Frames deeper than `depth`, or whose inclusive value is under `least`, count as their caller.
Reshaped cut(const CallTree& tree, std::size_t metric, std::size_t depth, double least);

/// Keeps the nodes marked in `kept`, which marks their callers too. The others go to a child of
/// their nearest kept caller, named `rest`.
Reshaped keeping(const CallTree& tree, const std::vector<bool>& kept, SiteId rest);

/// Drops the paths that have no value in any metric and hold no node marked in `needed`.
Reshaped without_empty(const CallTree& tree, std::vector<bool> needed);

/// Starts every path at its outermost frame that `is_start` accepts, and drops those without one.
Reshaped starting_at(const CallTree& tree, const std::function<bool(SiteId)>& is_start);

}  // namespace hpcsample::report
