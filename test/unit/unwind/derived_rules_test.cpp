#include <gtest/gtest.h>

#include "unwind/arch/derived_rules.hpp"

namespace hpcsample::unwind {
namespace {

using namespace std::string_view_literals;

Location cfa_at(std::string_view code, std::uint64_t offset) {
  RulePool pool;
  const Rule* rule = FunctionRules(code, FunctionRules::Anchor::kStackPointer, pool).at(offset);
  return rule != nullptr ? rule->cfa : Location{};
}

TEST(DerivedRules, AFrameThatGrowsOnOnePathHasNoFixedSizeWhereThePathsMeet) {
  constexpr std::string_view kCode =
      "\x55"              //  0: push %rbp
      "\x48\x89\xe5"      //  1: mov %rsp, %rbp
      "\x74\x08"          //  4: je 14
      "\x48\x29\xfc"      //  6: sub %rdi, %rsp
      "\xe8\0\x10\0\0"    //  9: call
      "\x31\xc0\xc9\xc3"  // 14: xor %eax, %eax; leave; ret
      ""sv;
  EXPECT_EQ(cfa_at(kCode, 4), (Location{kSp, false, 16}));
  EXPECT_EQ(cfa_at(kCode, 14), (Location{kFp, false, 16}));
}

TEST(DerivedRules, ACallThatCannotReturnLeavesTheCodeAfterItAlone) {
  constexpr std::string_view kCode =
      "\x74\x0c"        //  0: je 14
      "\x55"            //  2: push %rbp
      "\x48\x89\xe5"    //  3: mov %rsp, %rbp
      "\x48\x29\xfc"    //  6: sub %rdi, %rsp
      "\xe8\0\x10\0\0"  //  9: call
      "\x31\xc0\xc3"    // 14: xor %eax, %eax; ret
      ""sv;
  EXPECT_EQ(cfa_at(kCode, 14), (Location{kSp, false, 8}));
}

}  // namespace
}  // namespace hpcsample::unwind
