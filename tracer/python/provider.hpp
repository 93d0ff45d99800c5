#pragma once

#include "tracer/capture/stack_walker.hpp"

namespace hpcsample::tracer::python {

/// Has `walker` put Python frames into its paths, as far as the user wants them.
void add_python_frames(StackWalker& walker, ModuleLibrary& library, PythonFrames wanted);

}  // namespace hpcsample::tracer::python
