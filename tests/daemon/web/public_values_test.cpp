#include "daemon/web/page/public_values.hpp"

#include <gmock/gmock.h>

#include "daemon/model/run_json.hpp"

namespace jetwatt::report {
namespace {

TEST(PublicValues, MessagesLoseCommandsAndPaths) {
  const std::pair<const char*, const char*> cases[] = {
      {"gate before: `sh -c echo `secret` x` exited with status 1",
       "gate before: a command failed, which `jetwatt show` names"},
      {"the after command failed: `secret` did not start: No such file or directory",
       "the after command failed: a command failed, which `jetwatt show` names"},
      {"`secret` was killed at its timeout of 5 s", "a command failed, which `jetwatt show` names"},
      {"the worker for cpu did not start: cannot run secret: no", "the worker for cpu did not start"},
      {"the file /home/my secret/stop now exists", "the file (a path)"},
      {"cannot open secret/history.db: disk I/O error", "cannot open (a path): disk I/O error"},
      {"cannot copy \"./secret\": /secret/b: Permission denied", "cannot copy (a path): Permission denied"}};
  for (const auto& [message, shown] : cases) EXPECT_EQ(made_public(message), shown);
  const std::string harmless = "ramp 2/3: 7.9 TFLOP/s. It rose 0.5 °C/min: run `sudo jetson_clocks`";
  EXPECT_EQ(made_public(harmless), harmless);
}

TEST(PublicValues, RunsLoseTheProgramAndTheFile) {
  for (const RunKind kind : {RunKind::kExec, RunKind::kImport}) {
    RunResult run{.kind = kind, .notes = {"secret: its power stood still"}, .history_error = "/secret is full"};
    run.phases.emplace_back().name = "secret";
    run.checks.push_back({.name = "restore", .detail = "`secret` exited with status 2"});
    run.command = CommandResult{.line = "secret --key", .exit_status = 3};
    const RunResult shown = made_public(run);
    EXPECT_THAT(run_json(shown), ::testing::Not(::testing::HasSubstr("secret")));
    EXPECT_THAT(shown.notes.at(0), ::testing::EndsWith(": its power stood still"));
    EXPECT_EQ(shown.command.value_or(CommandResult{}).exit_status, 3);
  }
  LiveRun live{.plan = "exec", .phase = "secret"};
  live.recent.emplace().name = "secret";
  EXPECT_THAT(live_json(made_public(live)), ::testing::Not(::testing::HasSubstr("secret")));
}

TEST(PublicValues, APlansOwnNamesStay) {
  RunResult run{.plan = "lid on/off/half"};
  run.phases.emplace_back().name = "a/b/c";
  EXPECT_EQ(run_json(made_public(run)), run_json(run));
}

}  // namespace
}  // namespace jetwatt::report
