#include "tracer/ptrace/x86_64.hpp"

namespace hpcsample::tracer {

std::string_view syscall_name(long number) {
  switch (number) {
#include <call_names.inc>
    default:
      return number < 0 ? "" : "unknown";
  }
}

}  // namespace hpcsample::tracer
