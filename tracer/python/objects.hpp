#pragma once

#include <cstdint>
#include <string>

#include "tracer/python/heap_reader.hpp"
#include "tracer/python/layout.hpp"

namespace hpcsample::tracer::python {

/// A `str` as UTF-8, cut after `longest` characters. Throws Unreadable.
std::string read_text(HeapReader& heap, const Layout& layout, std::uint64_t object,
                      std::size_t longest);

}  // namespace hpcsample::tracer::python
