#pragma once

#include "output/terminal/page.hpp"

namespace hpcsample::report {

/// For the summary: the phases if there are several, and the functions whose cost grows.
void print_phases(const Page& page);
void print_resources(const Page& page);

}  // namespace hpcsample::report
