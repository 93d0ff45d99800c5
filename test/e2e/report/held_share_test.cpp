#include "test/e2e/report/runs.hpp"

namespace hpcsample::test {
namespace {

double number_after(const std::string& text, const std::string& words) {
  const std::size_t at = text.find(words);
  return at == std::string::npos ? -1 : std::stod(text.substr(at + words.size()));
}

TEST(RealRun, TheShareOfTimeHeldIsTheSameEverywhere) {
  const TempDir temp;
  // Its sleep sets the wall time apart from the CPU time.
  const std::string script = "while ((++i < 60000)); do :; done; read -rt 0.3 <> pipe; :";
  ASSERT_EQ(run({"mkfifo", temp / "pipe"}).exit_code, 0);
  const Result result =
      run({hpcsample_path(), "--sampler", "ptrace", "-o", "m", "bash", "-c", script},
          {.directory = temp.path()});
  const double held = number_after(result.err, "threads held ");
  ASSERT_GT(held, 0) << result.err;
  constexpr double kLastDigit = 0.011;
  EXPECT_NEAR(number_after(squeezed(report({temp / "m"})), "were held "), held, kLastDigit);
  const std::string focused = report({temp / "m", "--focus", "read", "-f", "json"});
  EXPECT_NEAR(100 * number_after(focused, "\"held_share\":"), held, kLastDigit);
  EXPECT_THAT(report({temp / "m", "--from", "0.1s"}), Not(HasSubstr("were held")));
  const std::string log = read_file(files_in(temp / "m", ".log").at(0)).value();
  EXPECT_NEAR(number_after(log, "time held: "), held, kLastDigit);
}

}  // namespace
}  // namespace hpcsample::test
