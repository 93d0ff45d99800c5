#include "tracer/proc/refusal.hpp"

#include <gtest/gtest.h>
#include <linux/capability.h>

namespace hpcsample::tracer {
namespace {

/// One user's own, ordinary process, refused all the same.
RefusalFacts ordinary_refusal() {
  return {.pid = 42,
          .error = EPERM,
          .target = TaskStatus{.state = 'S', .process = 42, .real_uid = 7, .effective_uid = 7},
          .self = {.process = 1, .real_uid = 7, .effective_uid = 7}};
}

bool blames(const RefusalFacts& facts, const std::string& cause) {
  return std::string(explain_refusal(facts).what()).find(cause) != std::string::npos;
}

TEST(Refusal, BlamesYamaOnlyWhereItIsTheCause) {
  RefusalFacts facts = ordinary_refusal();
  EXPECT_FALSE(blames(facts, "Yama"));
  facts.yama_scope = 0;
  EXPECT_FALSE(blames(facts, "Yama"));
  facts.yama_scope = 1;
  EXPECT_TRUE(blames(facts, "ptrace_scope is 1"));
  facts.is_descendant = true;
  EXPECT_FALSE(blames(facts, "Yama"));
  facts.yama_scope = 2;
  EXPECT_TRUE(blames(facts, "ptrace_scope is 2"));
  facts.self.effective_capabilities = 1U << CAP_SYS_PTRACE;
  EXPECT_FALSE(blames(facts, "Yama"));
  facts.yama_scope = 3;
  EXPECT_TRUE(blames(facts, "ptrace_scope is 3"));
}

TEST(Refusal, OtherCausesComeBeforeYama) {
  RefusalFacts facts = ordinary_refusal();
  facts.yama_scope = 1;
  facts.target->permitted_capabilities = 1U << CAP_NET_RAW;
  EXPECT_TRUE(blames(facts, "capabilities"));
  facts.target->real_uid = 8;
  EXPECT_TRUE(blames(facts, "another user"));
  facts.self.effective_uid = 0;
  EXPECT_TRUE(blames(facts, "--cap-add SYS_PTRACE"));
  facts.target->state = 'Z';
  EXPECT_TRUE(blames(facts, "already exited"));
}

}  // namespace
}  // namespace hpcsample::tracer
