#include "test/support/folded.hpp"

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {

Folded::Folded(const std::string& text) : text_(text) {
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t space = line.rfind(' ');
    paths_.emplace_back(";" + std::string(line.substr(0, space)) + ";",
                        std::stod(std::string(line.substr(space + 1))));
  }
}

Folded Folded::of(const std::string& directory, const Command& options) {
  const Result result =
      run(Command{hpcsample_path(), "report", directory, "--format", "folded"} + options);
  if (result.exit_code != 0) throw Error("report on " + directory, result.err);
  return Folded(result.out);
}

double Folded::total() const {
  double sum = 0;
  for (const auto& path : paths_) sum += path.second;
  return sum;
}

double Folded::under(const std::string& frames) const {
  const std::string wanted = ";" + frames + ";";
  double sum = 0;
  for (const auto& [path, value] : paths_) {
    if (path.find(wanted) != std::string::npos) sum += value;
  }
  return sum;
}

double Folded::whole_share() const {
  return 1 - under("<partial call paths>") / (total() - under("<not sampled>"));
}

}  // namespace hpcsample::test
