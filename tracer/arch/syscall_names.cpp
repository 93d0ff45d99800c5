#include "tracer/arch/syscalls.hpp"

namespace hpcsample::tracer {

std::string_view syscall_name(long number) {
  switch (number) {
#include <syscall_names.inc>
    default:
      return number < 0 ? "" : "unknown";
  }
}

}  // namespace hpcsample::tracer
