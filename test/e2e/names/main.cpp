// name_addresses BINARY DIRECTORY < ADDRESSES
// Prints a line for each address, with function, file and line of each frame between tabs. Also
// writes a profile with one sample at each address, so that reports on it do not depend on chance.

#include <iostream>

#include "output/format/writer.hpp"
#include "output/names/resolver.hpp"

int main(int count, char** arguments) {
  using namespace hpcsample;
  using namespace hpcsample::output;
  if (count != 3) return 2;
  Profile profile{
      .program_name = "app",
      .modules = {{.path = arguments[1]}},
      .metrics = {{.name = "CPUTIME", .is_time = true}},
      .nodes = {{.id = 2, .kind = NodeKind::kRoot}, {.id = 4, .kind = NodeKind::kMain}}};
  NameResolver resolver({.debuginfod = false});
  ModuleNames& names = resolver.module(arguments[2], profile.modules.front());
  for (std::uint64_t address = 0; std::cin >> std::hex >> address;) {
    for (const SourceFrame& frame : names.resolve(LinkAddr{address}).frames) {
      std::cout << frame.function << '\t' << frame.file << '\t' << frame.line << '\t';
    }
    std::cout << '\n';
    const std::uint32_t node = profile.nodes.size();
    profile.nodes.push_back({LinkAddr{address}, 2 * node + 2, 1});
    profile.values.push_back({node, 0, 0.001});
  }
  write_profile(std::string(arguments[2]) + "/app-000000-000-00000001-1-0.hpcrun", profile);
}
