#include "daemon/store/history/history.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "daemon/analysis/measure/phase_meter.hpp"
#include "tests/daemon/refusal.hpp"
#include "tests/daemon/scripted_host.hpp"
#include "tests/support/scratch.hpp"

namespace jetwatt::testing {
namespace {

TEST(HistoryStore, StoredSamplesGiveTheLiveResult) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run&) { host.board = steady_board(10 + host.seconds, 50 + host.seconds); };
  const auto live = host.run(one_phase_plan(10)).phases.at(0);

  const Scratch folder;
  History history(folder.path());
  const auto id = history.begin_run("it's; DROP TABLE runs", 0, "{}");
  history.append(id, host.samples);
  PhaseMeter meter;
  history.for_each_sample(id, [&](const Sample& sample) { meter.add(sample, live); });
  const auto stored = meter.result(live);
  EXPECT_EQ(stored.products, live.products);
  EXPECT_NEAR(*stored.module_power_watts.mean, *live.module_power_watts.mean, 1e-3);
  EXPECT_NEAR(*stored.temperature_celsius.at("gpu").max, *live.temperature_celsius.at("gpu").max, 1e-2);
}

TEST(HistoryStore, ARunWhoseWriterIsGoneIsInterrupted) {
  const Scratch folder;
  History reader(folder.path());
  std::optional<History> writer(folder.path());
  const auto id = writer->begin_run("soak", 0, "{}");
  EXPECT_EQ(reader.find(id)->state, StoredRun::State::kRunning);
  writer.reset();
  EXPECT_EQ(reader.find(id)->state, StoredRun::State::kInterrupted);
}

TEST(HistoryStore, ANewFileWaitsForAnotherOpener) {
  const Scratch folder;
  const auto path = folder.write("history.db", "");
  Database first(path);
  Database second(path);
  first.script("BEGIN IMMEDIATE");
  const std::jthread release([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    first.script("ROLLBACK");
  });
  second.switch_to_wal();
  auto mode = second.query("PRAGMA journal_mode");
  ASSERT_TRUE(mode.next());
  EXPECT_EQ(mode.text(0), "wal");
}

TEST(HistoryStore, ANewerSchemaIsRefused) {
  const Scratch folder;
  Database(folder.write("history.db", "")).script("PRAGMA user_version = 99");
  expect_refusal<StoreError>([&] { const History history(folder.path()); }, {"schema 99", "upgrade"});
}

}  // namespace
}  // namespace jetwatt::testing
