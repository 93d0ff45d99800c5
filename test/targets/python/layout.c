// Prints where an interpreter's own headers put the fields that tracer/python/layout.hpp names.
#define Py_BUILD_CORE 1
#define NDEBUG 1
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>

#define VERSION PY_MINOR_VERSION
#if VERSION == 7
#include <internal/pystate.h>
#elif VERSION >= 8
#include <internal/pycore_pystate.h>
#endif
#if VERSION >= 9
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#endif
#if VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#define VALUE(name, value) printf(#name " %d\n", (int)(value))
#define FIELD(name, type, member) VALUE(name, offsetof(type, member))

static void print_threads(void) {
#if VERSION >= 7
  FIELD(runtime.interpreters, _PyRuntimeState, interpreters.head);
#endif
  FIELD(interpreter.next, PyInterpreterState, next);
#if VERSION >= 11
  FIELD(interpreter.threads, PyInterpreterState, threads.head);
  FIELD(thread.native_id, PyThreadState, native_thread_id);
#else
  FIELD(interpreter.threads, PyInterpreterState, tstate_head);
#endif
  FIELD(thread.next, PyThreadState, next);
  FIELD(thread.id, PyThreadState, thread_id);
#if VERSION >= 13
  FIELD(thread.frame, PyThreadState, current_frame);
#elif VERSION >= 11
  FIELD(thread.frame, PyThreadState, cframe);
  FIELD(cframe.frame, _PyCFrame, current_frame);
  FIELD(cframe.previous, _PyCFrame, previous);
#else
  FIELD(thread.frame, PyThreadState, frame);
#endif
}

static void print_frames(void) {
#if VERSION < 11
  FIELD(frame.previous, PyFrameObject, f_back);
  FIELD(frame.code, PyFrameObject, f_code);
  FIELD(frame.instruction, PyFrameObject, f_lasti);
#else
  FIELD(frame.previous, _PyInterpreterFrame, previous);
#if VERSION < 13
  FIELD(frame.code, _PyInterpreterFrame, f_code);
  FIELD(frame.instruction, _PyInterpreterFrame, prev_instr);
#else
  FIELD(frame.code, _PyInterpreterFrame, f_executable);
  FIELD(frame.instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if VERSION == 11
  FIELD(frame.entry, _PyInterpreterFrame, is_entry);
#else
  FIELD(frame.entry, _PyInterpreterFrame, owner);
#endif
#if VERSION >= 14 && defined(Py_GIL_DISABLED)
  FIELD(frame.copy_index, _PyInterpreterFrame, tlbc_index);
  FIELD(code.copies, PyCodeObject, co_tlbc);
#endif
#endif
}

static void print_code(void) {
  FIELD(code.file, PyCodeObject, co_filename);
  FIELD(code.first_line, PyCodeObject, co_firstlineno);
#if VERSION >= 11
  FIELD(code.name, PyCodeObject, co_qualname);
  FIELD(code.bytecode, PyCodeObject, co_code_adaptive);
#else
  FIELD(code.name, PyCodeObject, co_name);
#endif
#if VERSION >= 10
  FIELD(code.line_table, PyCodeObject, co_linetable);
#else
  FIELD(code.line_table, PyCodeObject, co_lnotab);
#endif
}

static void print_objects(void) {
  FIELD(object.type, PyObject, ob_type);
  FIELD(object.type_name, PyTypeObject, tp_name);
  FIELD(bytes.size, PyVarObject, ob_size);
  FIELD(bytes.data, PyBytesObject, ob_sval);
  FIELD(text.length, PyASCIIObject, length);
  FIELD(text.state, PyASCIIObject, state);
  VALUE(text.ascii_data, sizeof(PyASCIIObject));
  VALUE(text.wide_data, sizeof(PyCompactUnicodeObject));
  PyASCIIObject text;
  unsigned state = 0;
  memset(&text, 0, sizeof text);
  text.state.kind = 1;
  memcpy(&state, &text.state, sizeof state);
  VALUE(text.kind_shift, __builtin_ctz(state));
}

int main(void) {
  print_threads();
  print_frames();
  print_code();
  print_objects();
  return 0;
}
