#pragma once

#include "daemon/run/run.hpp"
#include "daemon/sampling/board_sampler.hpp"
#include "daemon/session/gpio_lines.hpp"
#include "daemon/session/schedule_steps.hpp"
#include "daemon/session/worker_process.hpp"
#include "daemon/settings/board_settings.hpp"
#include "daemon/store/history/background_writer.hpp"

namespace jetwatt {

// Connects one run's state machine to real sensors, workers, settings, GPIO lines, the history and the run's caller.
class Session final : private RunHost {
 public:
  // What the service lends to a run, and hears from it.
  struct Shared {
    Loop& loop;
    BoardSampler& sampler;
    GpioLines* gpio;  // Null for a run that only watches.
    std::optional<double> idle_watts;
    std::function<void(const Sample&, const PhaseResult& loads)> on_sample;
    std::function<void(const Tally&)> on_counted;
  };

  // Whoever asked for the run, who may be in another process. The user's program is theirs. No call may lead back into
  // the session before it returns.
  struct Caller {
    std::function<void(const RunResult&)> done;  // Once, from the loop. It may destroy the session.
    std::function<void(const std::string&)> warn;
    std::function<void(ProgramOrder)> tell_program;
  };

  Session(Shared shared, config::Config config, const Plan& plan, Caller caller);

  void on_program(Instant at, const ProgramEvent& event) { run_.on_program(now(), at, event); }
  void end(const Ending& ending) { run_.end(now(), ending); }
  void stop() { run_.stop(now()); }

  RunKind kind() const { return plan_.kind; }
  LiveRun live() const { return run_.live(); }
  // Its number in the history, once it has one.
  std::optional<std::int64_t> id() const { return writer_.id(); }
  // Tells it from every other run of this boot, with or without a history: its start, in monotonic nanoseconds.
  std::int64_t key() const { return key_; }
  // Has it stored without waiting for its first phase, so that it gets a number. False if it has ended already.
  bool store_now();
  // How much longer than usual its end can take.
  Seconds longest_after() const { return Seconds(steps_.after_is_pending() ? config_.after.timeout_seconds : 0); }

 private:
  void start_worker(std::size_t slot, const workloads::Load& load) override;
  void tell_workers(const workloads::Command& command) override;
  void kill_workers() override;
  void tell_program(ProgramOrder order) override { caller_.tell_program(order); }
  SettingControl* setting_control() override { return &settings_; }
  std::optional<Note> inhibit() override;
  Precheck precheck() override { return steps_.precheck(); }
  void mark(bool measuring) override;
  void inform(const std::string& text) override;
  void warn(const std::string& text) override { caller_.warn(text); }
  std::optional<double> idle_watts() override { return shared_.idle_watts; }
  void count(const Tally& counted) override { shared_.on_counted(counted); }
  void record(const Sample& sample, const PhaseResult& loads) override;
  void checkpoint(const RunResult& draft) override;
  void compare_with_baseline(RunResult& run) override { writer_.compare_with_baseline(run); }
  void finish(const RunResult& result) override;
  void store(const RunResult& result);

  Shared shared_;
  config::Config config_;
  Caller caller_;
  Plan plan_;
  std::int64_t key_ = std::chrono::steady_clock::now().time_since_epoch().count();
  ScheduleSteps steps_{shared_.loop, config_};
  BoardSettings settings_{config_};
  bool checkpointed_ = false;
  bool finished_ = false;
  BackgroundWriter writer_;
  std::map<std::size_t, std::unique_ptr<WorkerProcess>> workers_;
  Run run_;
  BoardSampler::Listener listener_{shared_.sampler, [this] { run_.on_board(now(), shared_.sampler.board()); }};
};

}  // namespace jetwatt
