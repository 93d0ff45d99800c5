#include <unistd.h>

#include <cerrno>
#include <string>
#include <vector>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/helper/listing.hpp"
#include "fnbounds/helper/server.hpp"
#include "fnbounds/protocol.hpp"

namespace hpcsample::fnbounds {
namespace {

constexpr std::string_view kUsage =
    "Usage: hpcfnbounds [-t | -c] [-d] [-v] FILE\n"
    "Print where the functions of an executable or shared library start.\n"
    "\n"
    "  -t         as text (the default)\n"
    "  -c         as C source\n"
    "  -d         do not look for functions in code that has no symbols or unwind tables\n"
    "  -v         say on standard error how the functions were found\n"
    "  --serve    answer hpcsample on standard input; not for use by hand\n"
    "  --version  print the version\n";

void say(const std::string& message) { write_all(STDERR_FILENO, "hpcfnbounds: " + message + '\n'); }

int print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw Error::from_errno("write the output", errno);
  return 0;
}

std::string origins(const FunctionTable& functions) {
  const auto count = [&](Origin origin) {
    std::size_t total = 0;
    for (const auto& entry : functions.entries()) total += entry.origin == raw(origin) ? 1 : 0;
    return std::to_string(total);
  };
  return count(Origin::kSymbol) + " functions from symbols, " + count(Origin::kCallFrames) +
         " from unwind tables, " + count(Origin::kStub) + " PLT stubs, " +
         count(Origin::kDiscovered) + " from reading instructions";
}

int run(const std::vector<std::string>& arguments) {
  ListingStyle style = ListingStyle::kText;
  AnalysisOptions options;
  bool verbose = false;
  bool options_ended = false;
  std::vector<std::string> files;
  for (const std::string& argument : arguments) {
    if (options_ended || !argument.starts_with('-')) {
      files.push_back(argument);
    } else if (argument == kServeOption) {
      serve(STDIN_FILENO);
      return 0;
    } else if (argument == "-h" || argument == "--help") {
      return print(kUsage);
    } else if (argument == "-V" || argument == "--version") {
      return print("hpcfnbounds " HPCFNBOUNDS_VERSION "\n");
    } else if (argument == "-t" || argument == "-c") {
      style = argument == "-t" ? ListingStyle::kText : ListingStyle::kCSource;
    } else if (argument == "-d") {
      options.discover = false;
    } else if (argument == "-v") {
      verbose = true;
    } else if (argument == "--") {
      options_ended = true;
    } else {
      throw Error("understand " + printable(argument), "there is no such option",
                  "see hpcfnbounds --help");
    }
  }
  if (files.size() != 1) {
    write_all(STDERR_FILENO, kUsage);
    return 1;
  }
  const ElfFile file = ElfFile::open(files[0]);
  const Analysis analysis = analyse_with_debug_file(file, files[0], options);
  print(list_bounds(file, *analysis.functions, style));
  if (verbose) say(origins(*analysis.functions));
  if (analysis.damage.empty()) return 0;
  say("the list for " + printable(files[0]) + " may be incomplete: " + analysis.damage);
  return 1;
}

}  // namespace
}  // namespace hpcsample::fnbounds

int main(int argc, char** argv) {
  try {
    return hpcsample::fnbounds::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    hpcsample::fnbounds::say(error.what());
    return 1;
  }
}
