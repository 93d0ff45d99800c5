#include <boost/context/detail/fcontext.hpp>

extern "C" {
#include "burn.h"
}

// The layer under Boost's fibers, coroutines and continuations.
using namespace boost::context::detail;

extern "C" FRAME void task(transfer_t from) {
  burn(0.06);
  jump_fcontext(from.fctx, nullptr);
}

int main() {
  static char stack[1 << 16];
  jump_fcontext(make_fcontext(stack + sizeof stack, sizeof stack, task), nullptr);
}
