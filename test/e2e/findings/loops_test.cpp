#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "fnbounds/base/text.hpp"
#include "test/e2e/findings/measured.hpp"

namespace hpcsample::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Loops : public testing::Test, protected Measured {
 protected:
  /// The loop with most time of its own.
  [[nodiscard]] nlohmann::json hottest() const {
    const nlohmann::json loops = nlohmann::json::parse(report({"--format", "json"})).at("loops");
    if (loops.empty()) throw std::runtime_error("no loops");
    return *std::max_element(loops.begin(), loops.end(), [](const auto& a, const auto& b) {
      return a.at("self").at(0) < b.at("self").at(0);
    });
  }

  const std::string program_ = folder.copy(target_path("planted"));
};

TEST_F(Loops, AreNestedWithTheirLinesAfterTheBinaryIsGone) {
  measure({program_, "scalar_loop"});
  std::filesystem::remove(program_);
  const std::string view = report({"--view", "loops"});
  EXPECT_THAT(view,
              ContainsRegex("  planted.c:[0-9]+  sweep_columns.*\n +for \\(int i = 0; i < n.*\n"
                            ".*   planted.c:[0-9]+ .stride 8,192 B.\n"
                            " +for \\(int j = 0; j < n"));
  EXPECT_EQ(hottest().at("vector_share"), 0);
  EXPECT_THAT(
      report({"--view", "loops", "--format", "csv"}),
      ContainsRegex("^depth,file,line,.*,vector_share,.*\n1,[^,]*planted.c,[0-9]+,sweep_col"));
  EXPECT_THAT(report({"--view", "loops", "--focus", "no_such_function"}),
              Not(HasSubstr("planted.c")));
}

TEST_F(Loops, AreFoundInStrippedCode) {
  ASSERT_EQ(run({"strip", program_}).exit_code, 0);
  measure({program_, "scalar_loop", "clean"});
  std::filesystem::remove(program_);
  const nlohmann::json loop = hottest();
  EXPECT_EQ(loop.at("line"), 0);
  EXPECT_GT(loop.at("vector_share"), 0.9);
  EXPECT_EQ(loop.at("vector_bits"), 128);
}

TEST_F(Loops, ComeFromTheBinaryIfTheirFileIsDamagedButNeverFromAnotherBuild) {
  measure({program_, "scalar_loop"});
  const nlohmann::json saved = hottest();
  for (const std::string& path : files_in(directory + "/hpcsample", ".loops")) {
    std::filesystem::resize_file(path, 25);
  }
  EXPECT_EQ(hottest(), saved);
  std::filesystem::remove(program_);
  std::filesystem::copy(helper_path(), program_);
  const std::string view = report({"--view", "loops"});
  EXPECT_THAT(view, HasSubstr(".loops"));
  EXPECT_THAT(view, HasSubstr("No loop was found"));
}

// What HPCToolkit's reader of structure files demands, and the elements around each statement.
constexpr const char* kCheckStructure = R"(
import re, sys, xml.etree.ElementTree as tree
def walk(element, above):
    tags = [each.tag for each in above]
    if element.tag == 'P':
        assert tags == ['HPCToolkitStructure', 'LM', 'F']
        start, end = (int(bound, 16) for bound in re.findall('0x[0-9a-f]+', element.get('v')))
        assert end == start + 1 and start not in entries
        entries.add(start)
    if element.tag in 'PLAS':
        int(element.get('l'))
    if element.tag == 'S':
        assert ''.join(tags).replace('AA', '').count('A') == 0
        print('/'.join(each.tag + (':' + each.get('n') if each.get('n') else '') for each in above[3:]))
    for child in element:
        walk(child, above + [element])
entries = set()
walk(tree.parse(sys.argv[1]).getroot(), [])
)";

TEST_F(Loops, GoIntoStructureFilesWithInlinedCalls) {
  if (!have_program("python3")) GTEST_SKIP() << "python3 is not installed";
  measure({program_, "serial_section"});
  std::filesystem::remove(program_);
  std::filesystem::create_directories(directory + "/structs");
  std::ofstream(directory + "/structs/libgomp.so.1.0.0.hpcstruct") << "by hpcstruct";
  EXPECT_EQ(report({"--format", "hpcstruct"}), "");
  const Result paths =
      run({"python3", "-c", kCheckStructure, directory + "/structs/planted.hpcstruct"});
  EXPECT_EQ(paths.exit_code, 0) << paths.err;
  EXPECT_THAT(paths.out, HasSubstr("P:between_regions/A/A:work_for/L/L\n"));
  EXPECT_EQ(read_file(directory + "/structs/libgomp.so.1.0.0.hpcstruct"), "by hpcstruct");
  EXPECT_THAT(report({"--format", "hpcstruct", "-o", "-"}),
              HasSubstr("<LM n=\"" + program_ + "\""));
}

}  // namespace
}  // namespace hpcsample::test
