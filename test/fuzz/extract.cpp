// fuzz_extract MERGED_FILE NAME: prints one of the files in it, as a seed.

#include <iostream>

#include "output/format/input_file.hpp"
#include "output/pack/open_measurement.hpp"
#include "output/pack/peers.hpp"

int main(int argc, char** argv) try {
  using namespace hpcsample::output;
  if (argc != 3) return 2;
  Peers alone(1);
  const OpenMeasurement merged(argv[1], alone);
  std::cout << read_stored_file(merged.path() + '/' + argv[2]).value();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
