// Built with -DNAME=...: libraries that differ in nothing but one name.
#include "burn.h"

FRAME void NAME(double seconds) {
  burn(seconds);
  STAY();
}

FRAME void plugin_run(double seconds) {
  NAME(seconds);
  STAY();
}
