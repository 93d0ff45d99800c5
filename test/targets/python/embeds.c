// A program with Python inside. It first computes by itself, so that a perf sampler takes it over.
#include <Python.h>
#include <time.h>

static volatile unsigned long sink;

__attribute__((noipa)) static void own_work(void) {
  for (const clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;) {
    for (int i = 0; i < 100000; ++i) {
      ++sink;
#ifdef CALLS_KERNEL
      if (i % 100 == 0) sink += i % 200 == 0 ? (unsigned long)getppid() : getuid();
#endif
    }
  }
}

__attribute__((noipa)) static PyObject* offered(PyObject* self, PyObject* unused) {
  (void)self, (void)unused;
  own_work();
  Py_RETURN_NONE;
}

__attribute__((noipa)) static int run_script(void) {
  static PyMethodDef method = {"offered", offered, METH_NOARGS, NULL};
  PyObject_SetAttrString(PyImport_AddModule("__main__"), "offered", PyCFunction_New(&method, NULL));
  return PyRun_SimpleString("def scripted():\n  offered()\nscripted()\nscripted()\n") != 0;
}

int main(void) {
  Py_Initialize();
  puts("ready");
  fflush(stdout);
  char line[8];  // The wait is inside the interpreter, so that a sample finds it.
  if (Py_UniversalNewlineFgets(line, sizeof line, stdin, NULL) == NULL) return 1;
  own_work();
  const int status = run_script();
  return status + (Py_FinalizeEx() != 0);
}
