#include "daemon/web/page/live_page.hpp"

#include <gmock/gmock.h>

#include "daemon/model/run_json.hpp"

namespace jetwatt::page {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(PublicValues, RunsLoseTheProgramTheFileAndEveryPrivateDetail) {
  for (const RunKind kind : {RunKind::kExec, RunKind::kImport}) {
    const Note failed("failed", "a command failed", "`secret` exited with status 2");
    RunResult run{.kind = kind,
                  .reasons = {failed},
                  .notes = {Note("power_in_doubt", "its power stood still").in_phase("secret")},
                  .history_error = "/secret is full"};
    run.phases.emplace_back().name = "secret";
    run.phases.back().skipped = failed;
    run.checks.push_back({.name = "restore", .detail = failed, .phase = "secret"});
    run.command = CommandResult{.line = "secret --key", .exit_status = 3};
    run.baseline = BaselineResult{.file = "/secret/good.jwrun"};
    const RunResult shown = made_public(run_from_json(run_json(run)));
    EXPECT_THAT(run_json(shown), Not(HasSubstr("secret")));
    EXPECT_THAT(shown.notes.at(0).words(), ::testing::EndsWith(": its power stood still"));
    EXPECT_EQ(shown.reasons.at(0).words(), "a command failed: `jetwatt show` has the details");
    EXPECT_EQ(shown.command.value_or(CommandResult{}).exit_status, 3);
  }
  LiveRun live{.kind = RunKind::kExec, .plan = "exec", .phase = "secret"};
  live.recent = {.name = "secret", .answer = "The thread secret fills its core", .culprit = "secret"};
  EXPECT_THAT(live_json(made_public(report::BoardState{.run = live}).run.value_or(live)), Not(HasSubstr("secret")));
}

TEST(PublicValues, WordsWithoutTheirDataArePrivateAndStillReadWhole) {
  const RunResult run = run_from_json(R"({"plan": "old", "reasons": ["secret a"], "notes": ["secret b"],
      "note_data": [{"code": "edited", "text": "other words"}],
      "phases": [{"skipped": "secret c"}], "checks": [{"name": "x", "detail": "secret d"}]})");
  for (const char* words : {"secret a", "secret b", "secret c", "secret d"})
    EXPECT_THAT(run_json(run), HasSubstr(words));
  EXPECT_THAT(run_json(made_public(run)), Not(HasSubstr("secret")));
}

TEST(PublicValues, APlansOwnNamesAndPublicTextStay) {
  RunResult run{.plan = "lid on/off/half", .notes = {Note("remark", "ramp 2/3: see /etc/nvpmodel.conf")}};
  run.phases.emplace_back().name = "a/b/c";
  EXPECT_EQ(run_json(made_public(run)), run_json(run));
}

}  // namespace
}  // namespace jetwatt::page
