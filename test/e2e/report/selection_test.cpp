#include "test/e2e/report/runs.hpp"
#include "test/support/folded.hpp"

namespace hpcsample::test {
namespace {

TEST(Selection, PathKeepsWhatStartsWithIt) {
  const TempDir temp;
  const Call inlined_by_libc("qsort", "libc.so.6", 1, "msort");
  SyntheticRun(temp.path())
      .add({}, {{{"main", "solve", "dot"}, 1},
                {{"main", "solve", "smooth", "dot"}, 2},
                {{"main", "check", "solve", "dot"}, 4},
                {{"main", inlined_by_libc, "a;b"}, 8}});
  EXPECT_EQ(Folded::of(temp.path(), {"--path", "main;solve;dot"}).total(), 1e6);
  EXPECT_EQ(Folded::of(temp.path(), {"--path", "main;solve"}).total(), 3e6);
  EXPECT_EQ(Folded::of(temp.path(), {"--focus", "solve", "--path", "solve;dot"}).total(), 5e6);
  EXPECT_EQ(Folded::of(temp.path(), {"--path", "main;qsort;a:b"}).total(), 8e6);
  EXPECT_EQ(Folded::of(temp.path(), {"--path", "main;qsort;msort;a:b"}).total(), 8e6);
  EXPECT_THAT(report({temp.path(), "--path", "solve"}), HasSubstr("No sampled call path matches"));
  EXPECT_EQ(run_report({temp.path(), "--path", ";"}).exit_code, 125);
}

TEST(Selection, FoldedInternalsCountAsTheirCall) {
  const TempDir temp;
  EXPECT_EQ(Folded::of(write_job(temp), {"--fold-internals", "--rank", "1"}).text(),
            "main;PMPI_Wait 3000000\nmain;solve 200000\nmain;solve;kernel 800000\n");
}

}  // namespace
}  // namespace hpcsample::test
