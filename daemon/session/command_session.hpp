#pragma once

#include "daemon/run/observed_run.hpp"
#include "daemon/run/program_watch.hpp"
#include "daemon/sampling/board_sampler.hpp"
#include "daemon/session/command_counts.hpp"
#include "daemon/session/session.hpp"
#include "daemon/store/history/background_writer.hpp"

namespace jetwatt {

// What a service knows apart from any run.
struct BoardCounts {
  Tally& tally;  // Of every program.
  std::optional<double> idle_watts;
};

// Records the board while `exec` runs the user's command, or for a `profile`. The command belongs to the caller, which
// may be another process: it tells when the command starts and exits, and is asked to end it.
class CommandSession final : public Session {
 public:
  struct Caller {
    std::function<void(const std::string&)> warn;
    Task end_command;
  };

  CommandSession(Loop& loop, BoardSampler& sampler, config::Config config, CommandPlan plan, const BoardCounts& counts,
                 Caller caller, Done done);

  // Nothing is stored before this, as the command may fail to start.
  void on_start(Instant at);
  void on_exit(Instant at, const CommandExit& exit);
  void on_counters(const workloads::CounterReport& report) { program_.add(report); }

  void on_counts(Instant at, const Tally& counted);

  LiveRun live() const override { return run_ ? run_->live() : LiveRun{.plan = name(plan_.kind), .step = "starting"}; }
  std::optional<std::int64_t> id() const override { return writer_ ? writer_->id() : std::nullopt; }
  void stop() override;
  // Ends the recording, and leaves the command alone.
  void end(const Ending& ending) override;

 private:
  void on_board();
  void watch_temperature(const Board& board);
  RunResult begin() const;
  RunResult close(Instant at);
  void finish(RunResult run);

  Loop& loop_;
  BoardSampler& sampler_;
  config::Config config_;
  CommandPlan plan_;
  Caller caller_;
  Done done_;
  Board first_board_;
  ProgramWatch program_;
  CommandCounts counts_;
  std::optional<ObservedRun> run_;
  std::optional<BackgroundWriter> writer_;
  std::optional<BoardSampler::Listener> listener_;
  Instant next_warning_;
  Instant last_look_;
  Instant last_temperature_;
  std::optional<std::string> heat_note_;
  std::optional<std::string> guard_reason_;
  bool stopped_ = false;
  bool closed_ = false;
};

}  // namespace jetwatt
