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

#ifdef __aarch64__

std::string code_of(std::initializer_list<std::uint32_t> words) {
  return {reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(std::uint32_t)};
}

TEST(DerivedRules, AFrameThatGrowsOnOnePathHasNoFixedSizeWhereThePathsMeet) {
  const std::string code = code_of({
      0xa9be7bfd,  //  0: stp x29, x30, [sp, #-32]!
      0x910003fd,  //  4: mov x29, sp
      0x54000060,  //  8: b.eq 20
      0xcb2063ff,  // 12: sub sp, sp, x0
      0x94000400,  // 16: bl
      0x910003bf,  // 20: mov sp, x29
      0xa8c27bfd,  // 24: ldp x29, x30, [sp], #32
      0xd65f03c0,  // 28: ret
  });
  EXPECT_EQ(cfa_at(code, 8), (Location{kSp, false, 32}));
  EXPECT_EQ(cfa_at(code, 20), (Location{kFp, false, 32}));
}

TEST(DerivedRules, ACallThatCannotReturnLeavesTheCodeAfterItAlone) {
  const std::string code = code_of({
      0x540000a0,  //  0: b.eq 20
      0xa9be7bfd,  //  4: stp x29, x30, [sp, #-32]!
      0x910003fd,  //  8: mov x29, sp
      0xcb2063ff,  // 12: sub sp, sp, x0
      0x94000400,  // 16: bl
      0xd65f03c0,  // 20: ret
  });
  EXPECT_EQ(cfa_at(code, 20), (Location{kSp, false, 0}));
}

#else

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

#endif

}  // namespace
}  // namespace hpcsample::unwind
