#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

#include "fnbounds/module_description.hpp"
#include "output/format/profile.hpp"
#include "output/names/name_files.hpp"

namespace hpcsample::output {

/// Functions of one module whose loops a measurement should keep.
struct WantedLoops {
  fnbounds::ModuleDescription module;
  ModuleEntry entry;
  pid_t process = 0;                ///< One that maps it, maybe in another mount namespace.
  std::vector<LinkAddr> functions;  ///< An address in each.
};

/// Adds those that the module's file of loops lacks. All ranks share that file. It reads the job's
/// binary, so it is for the name saver's thread. Failures are silent: reports then try the binary.
void save_loops(const WantedLoops& wanted, NameFiles& files, const std::function<bool()>& has_time);

}  // namespace hpcsample::output
