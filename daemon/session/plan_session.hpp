#pragma once

#include "daemon/run/run.hpp"
#include "daemon/sampling/board_sampler.hpp"
#include "daemon/session/gpio_lines.hpp"
#include "daemon/session/schedule_steps.hpp"
#include "daemon/session/session.hpp"
#include "daemon/session/worker_process.hpp"
#include "daemon/settings/mode_switch.hpp"
#include "daemon/store/history/background_writer.hpp"
#include "daemon/web/metrics/run_totals.hpp"

namespace jetwatt {

// Connects one run's state machine to real sensors, workers and the history.
class PlanSession final : public Session, private RunHost {
 public:
  PlanSession(Loop& loop, BoardSampler& sampler, GpioLines& gpio, config::Config config, metrics::RunTotals& totals,
              const Plan& plan, Done done);

  void end(const Ending& ending) override { run_.end(now(), ending); }
  LiveRun live() const override { return run_.live(); }
  std::optional<std::int64_t> id() const override { return writer_.id(); }
  bool store_now() override;
  Seconds longest_after() const override {
    return Seconds(steps_.after_is_pending() ? config_.after.timeout_seconds : 0);
  }

 private:
  void start_worker(std::size_t slot, const workloads::Load& load) override;
  void tell_workers(const workloads::Command& command) override;
  void kill_workers() override;
  ModeControl* mode_control() override { return &mode_switch_; }
  std::optional<std::string> inhibit() override;
  Precheck precheck() override { return steps_.precheck(); }
  void mark(bool measuring) override { gpio_.set_marker(measuring); }
  void record(const Sample& sample, const PhaseResult& loads) override;
  void checkpoint(const RunResult& draft) override;
  void compare_with_baseline(RunResult& run) override { writer_.compare_with_baseline(run); }
  void finish(const RunResult& result) override;

  Loop& loop_;
  BoardSampler& sampler_;
  GpioLines& gpio_;
  config::Config config_;
  bool scheduled_;
  bool loads_;
  ScheduleSteps steps_{loop_, config_};
  ModeSwitch mode_switch_{config_};
  metrics::RunTotals& totals_;
  Done done_;
  RunResult beginning_;
  bool checkpointed_ = false;
  bool finished_ = false;
  BackgroundWriter writer_;
  std::map<std::size_t, std::unique_ptr<WorkerProcess>> workers_;
  Run run_;
  BoardSampler::Listener listener_{sampler_, [this] { run_.on_board(now(), sampler_.board()); }};
};

}  // namespace jetwatt
