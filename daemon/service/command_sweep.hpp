#pragma once

#include "daemon/program/statsd_socket.hpp"
#include "daemon/program/user_command.hpp"
#include "daemon/run/observed_run.hpp"
#include "daemon/sampling/board_sampler.hpp"
#include "daemon/session/command_counts.hpp"
#include "daemon/session/gpio_lines.hpp"
#include "daemon/session/session.hpp"
#include "daemon/settings/mode_switch.hpp"
#include "daemon/store/history/background_writer.hpp"

namespace jetwatt {

// The command of `curve --modes -- COMMAND`. It is no part of a plan, so no client can ask it of the daemon.
struct SweptCommand {
  std::vector<std::string> words;
  std::optional<Account> account;
  Items counts;              // What each run of it does, as the user says.
  bool warms_up = true;      // It first runs once unmeasured.
  bool keeps_output = true;  // Otherwise its standard output goes to standard error.
};

// Runs the user's command in the mode of each of a plan's phases, after the board has rested for that phase's time.
class CommandSweep final : public Session {
 public:
  CommandSweep(Loop& loop, BoardSampler& sampler, GpioLines& gpio, config::Config config, Tally& tally, Plan plan,
               SweptCommand command, Done done);

  LiveRun live() const override;
  std::optional<std::int64_t> id() const override { return writer_.id(); }
  void end(const Ending& ending) override;

 private:
  enum class Stage { kChangingMode, kResting, kWarmingUp, kMeasuring, kFinished };

  void on_board();
  std::optional<Ending> reason_to_end(const Board& board);
  void change_mode(const Board& board);
  void begin(Stage stage, const Board& board);
  void start_command();
  void record(Sample sample);
  void count(const Tally& counted, Instant at);
  void close_stage(Instant at);
  void on_exit(int status, Instant at);
  void finish();
  const PhasePlan& planned() const { return plan_.phases[next_phase_ - 1]; }

  Loop& loop_;
  BoardSampler& sampler_;
  GpioLines& gpio_;
  config::Config config_;
  Tally& tally_;  // For the metrics.
  Plan plan_;
  SweptCommand swept_;
  Done done_;
  ModeSwitch mode_switch_{config_};
  ModeSteps modes_{&mode_switch_};
  Instant start_ = now();
  RunResult result_;  // From a mode's first rest onward, its phase is the last one here.
  BackgroundWriter writer_;
  std::size_t next_phase_ = 0;
  Stage stage_ = Stage::kChangingMode;
  Instant stage_start_;
  Instant last_look_;
  std::optional<ObservedRun> observed_;  // The stage under way.

  std::optional<CommandCounts> counts_;  // Of the next or present run, from the rest before it.
  std::optional<CommandStatsd> statsd_;
  std::optional<UserCommand> command_;
  bool cut_short_ = false;  // The command was still running when the run ended.
  Lifetime lifetime_;
  BoardSampler::Listener listener_{sampler_, [this] { on_board(); }};
};

}  // namespace jetwatt
