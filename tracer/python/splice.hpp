#pragma once

#include "tracer/capture/frame_provider.hpp"
#include "tracer/python/interpreter.hpp"
#include "tracer/python/python_stack.hpp"

namespace hpcsample::tracer::python {

/// Puts each run of `stack` under the native frame that runs it, and a wait for the GIL in place of
/// its native frames. If the two stacks do not fit together, or `stack` is empty while bytecode is
/// running, NamedCode::not_read() stands in. With `folds` the interpreter's own frames go.
/// A path with nothing to put in stays as it is.
void splice_python(const Interpreter& interpreter, const PythonStack& stack, bool folds,
                   SplicedPath& path);

}  // namespace hpcsample::tracer::python
