#include "daemon/sampling/board_sampler.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "tests/support/scratch.hpp"

namespace jetwatt::testing {
namespace {

// A guard ends a run in the same turn of the loop in which it sees a reading.
TEST(BoardSampler, AReadingThatACallerHasSeenIsInTheRecording) {
  const Scratch folder;
  folder.write("sys/class/thermal/thermal_zone0/type", "tj-thermal\n");
  folder.write("sys/class/thermal/thermal_zone0/temp", "70000\n");
  config::Config config;
  config.root = folder.path();
  Loop loop;
  BoardSampler sampler(loop, config, false);
  const BoardSampler::Listener listener(sampler, [] {});
  sampler.when_ready([&] { loop.stop(); });
  loop.run();

  Recording::Subscription samples(sampler.recording(), now());
  folder.write("sys/class/thermal/thermal_zone0/temp", "104000\n");
  const auto is_hot = [](const Board& board) { return !board.zones.empty() && board.zones.front().celsius == 104; };
  const Instant deadline = now() + Seconds(30);
  while (!is_hot(sampler.board())) {
    ASSERT_LT(now(), deadline);
    std::this_thread::sleep_for(Seconds(0.01));
  }
  EXPECT_EQ(samples.cut(now()).zone_celsius["tj"].max, 104);
}

}  // namespace
}  // namespace jetwatt::testing
