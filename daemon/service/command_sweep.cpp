#include "daemon/service/command_sweep.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>

#include "daemon/analysis/explain/command_curve.hpp"
#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/os/log.hpp"
#include "daemon/run/guards.hpp"
#include "text/strings.hpp"

namespace jetwatt {

CommandSweep::CommandSweep(Loop& loop, BoardSampler& sampler, GpioLines& gpio, config::Config config, Tally& tally,
                           Plan plan, SweptCommand command, Done done)
    : loop_(loop),
      sampler_(sampler),
      gpio_(gpio),
      config_(std::move(config)),
      tally_(tally),
      plan_(std::move(plan)),
      swept_(std::move(command)),
      done_(std::move(done)),
      result_(begin_result(plan_.kind, plan_.name, sampler.board(), wall_clock_seconds(), plan_.label)),
      writer_(loop, config_.state_dir, config_.retention) {
  if (plan_.budget_watts) config_.run.budget_watts = plan_.budget_watts;
  result_.command = CommandResult{.line = text::printable(command_line(swept_.words))};
  if (const auto inhibit = gpio_.inhibit()) {
    end({Verdict::kSkipped, "gate inhibit: " + *inhibit});
  } else if (const Board board = sampler.board(); board.zones.empty() && plan_.unguarded) {
    result_.notes.emplace_back("ran without a thermal guard");
  } else if (board.zones.empty()) {
    end({Verdict::kSkipped, *thermal_stop(board, config_.run.guard, false) + ", or pass --unguarded"});
  }
}

void CommandSweep::on_board() {
  if (stage_ == Stage::kFinished) return;
  Board board = sampler_.board();
  board.measured_costs = config_.run.measured_costs;
  if (stage_ == Stage::kChangingMode) return change_mode(board);
  if (const auto ending = reason_to_end(board)) end(*ending);
  if (!observed_) return;
  // What the command left running can take seconds to end.
  if (const auto exited = command_ ? command_->exited() : std::nullopt) return close_stage(*exited);
  if (const auto sample = observed_->advance(now(), board)) record(*sample);
  if (stage_ != Stage::kResting) return;
  const double rested_ratio = Seconds(now() - stage_start_).count() / planned().seconds;
  if (rested_ratio >= 2.0 / 3) counts_->wait(now());  // The last third gives this mode's idle power.
  if (rested_ratio < 1) return;
  close_stage(now());
  begin(swept_.warms_up ? Stage::kWarmingUp : Stage::kMeasuring, board);
}

std::optional<Ending> CommandSweep::reason_to_end(const Board& board) {
  // Just under the age at which a temperature is no longer fresh.
  constexpr Seconds kLongestBlindness{1.75};
  if (const Seconds pause = now() - std::exchange(last_look_, now()); pause >= kLongestBlindness) {
    return Ending{Verdict::kAborted, fmt::format("jetwatt was suspended or got no processor time for {:.0f} s, so it "
                                                 "could not guard or measure the command",
                                                 pause.count())};
  }
  if (const auto reason = thermal_stop(board, config_.run.guard, plan_.unguarded))
    return Ending{Verdict::kFail, *reason};
  if (const auto inhibit = gpio_.inhibit()) return Ending{Verdict::kAborted, "yielded: " + *inhibit};
  return std::nullopt;
}

void CommandSweep::change_mode(const Board& board) {
  if (next_phase_ == plan_.phases.size()) return finish();
  const auto state = modes_.prepare(now(), plan_.phases[next_phase_], board, result_);
  if (state == ModeSteps::State::kWaiting) return;
  ++next_phase_;
  if (state == ModeSteps::State::kPassedOver) return;
  log(Priority::kInfo, fmt::format("phase {} of {}: {}", next_phase_, plan_.phases.size(), planned().name));
  result_.phases.emplace_back();
  last_look_ = now();
  begin(Stage::kResting, board);
}

void CommandSweep::begin(Stage stage, const Board& board) {
  stage_ = stage;
  if (stage == Stage::kWarmingUp) log(Priority::kInfo, "warming up: this first run is not measured");
  stage_start_ = now();
  observed_.emplace(stage_start_, RunResult{}, planned().name, board, config_.run.budget_watts, plan_.ambient_celsius,
                    sampler_.recording());
  result_.phases.back() = observed_->draft().phases.front();
  writer_.checkpoint(result_);
  if (stage == Stage::kResting) {
    counts_.emplace(CommandPlan{.counts = swept_.counts}, tally_, sampler_.recording(), stage_start_);
    return;
  }
  if (stage == Stage::kMeasuring) {
    counts_->start(stage_start_);
    observed_->complete = [this](Sample& sample) { counts_->fill(sample); };
    gpio_.set_marker(true);
  }
  try {
    start_command();
  } catch (const std::system_error& error) {
    // The live page shows reasons, so only the log names the program.
    log(Priority::kError, error.what());
    const bool missing = error.code() == std::errc::no_such_file_or_directory;
    result_.command->exit_status = missing ? 127 : 126;
    end({Verdict::kFail, "the command could not be started: " + error.code().message() +
                             (missing ? "; sudo resets PATH, so give the program's full path" : "")});
  } catch (const std::runtime_error& error) {
    end({Verdict::kFail, error.what()});
  }
}

void CommandSweep::start_command() {
  // Input that the first run used up would make the runs differ.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> input(std::fopen("/dev/null", "re"), std::fclose);
  if (!input) throw std::system_error(errno, std::generic_category(), "cannot open /dev/null");
  statsd_.emplace(loop_, [this](const Tally& counted, Instant at) {
    count(counted, at);
    return true;
  });
  const ChildSpec spec{.command = swept_.words,
                       .environment = {fmt::format("{}={}", kStatsdVariable, statsd_->path())},
                       .input = fileno(input.get()),
                       .output = swept_.keeps_output ? -1 : STDERR_FILENO,
                       .account = swept_.account};
  command_.emplace(loop_, spec, UserCommand::Role::kRepeated, [this](int status, Instant at) {
    // Later, because it destroys the caller.
    loop_.post(lifetime_.guard([this, status, at] { on_exit(status, at); }));
  });
}

void CommandSweep::record(Sample sample) {
  sample.phase = result_.phases.size() - 1;
  sample.end_seconds += Seconds(stage_start_ - start_).count();
  sample.measured = stage_ == Stage::kMeasuring;
  writer_.record(sample);
}

void CommandSweep::count(const Tally& counted, Instant at) {
  if (stage_ == Stage::kMeasuring) counts_->add(counted, at);
}

void CommandSweep::close_stage(Instant at) {
  if (!observed_) return;
  gpio_.set_marker(false);
  if (statsd_) statsd_->finish([this](const Tally& counted, Instant when) { count(counted, when); });
  statsd_.reset();
  record(observed_->cut(at));
  RunResult part = observed_->result();
  if (stage_ == Stage::kMeasuring) {
    part.notes.clear();  // Those on the phase are made at the end.
    counts_->conclude(part, observed_->whole(), true);
    for (const auto& note : part.notes) result_.notes.push_back(note.in_phase(planned().name));
  }
  PhaseResult& phase = result_.phases.back() = part.phases.front();
  phase.start_seconds += Seconds(stage_start_ - start_).count();
  phase.settled = stage_ == Stage::kMeasuring;
  phase.ended_early = cut_short_;
  observed_.reset();
}

void CommandSweep::on_exit(int status, Instant at) {
  close_stage(at);
  command_.reset();
  const bool measured = stage_ == Stage::kMeasuring;
  if (!cut_short_ && (measured || status != 0)) result_.phases.back().exit_status = status;
  if (cut_short_ || status != 0) result_.phases.back().counts.clear();
  if (result_.verdict) return finish();
  if (status == 0) swept_.warms_up = false;
  if (!measured && status == 0) return begin(Stage::kResting, sampler_.board());
  writer_.checkpoint(result_);
  stage_ = Stage::kChangingMode;
}

void CommandSweep::end(const Ending& ending) {
  if (result_.verdict) return;
  result_.verdict = ending.verdict;
  result_.reasons.push_back(ending.reason);
  cut_short_ = true;
  if (command_) return command_->stop();
  close_stage(now());
  if (result_.command->exit_status) result_.phases.back().counts.clear();  // It could not be started.
  finish();
}

void CommandSweep::finish() {
  stage_ = Stage::kFinished;
  result_.seconds = Seconds(now() - start_).count();
  const auto power = sampler_.board().power;
  modes_.finish(false, result_);
  conclude_command_sweep(result_, swept_.counts);
  const auto too_short = [&](const CurvePoint& point) {
    return point.joules && point.seconds < 10 * power->lag_seconds;
  };
  if (power && std::any_of(result_.curve.begin(), result_.curve.end(), too_short)) {
    result_.notes.push_back(
        fmt::format("the power sensor trails the load by {:.1f} s, so a command this short may have used more energy",
                    power->lag_seconds));
  }
  writer_.finish(result_, done_);
}

LiveRun CommandSweep::live() const {
  const bool measuring = observed_ && stage_ == Stage::kMeasuring;
  LiveRun live = measuring ? observed_->live() : LiveRun{.budget_watts = config_.run.budget_watts};
  live.kind = plan_.kind;
  live.plan = plan_.name;
  live.phase_number = next_phase_;
  live.phase_count = plan_.phases.size();
  live.simulated = result_.simulated;
  if (observed_) live.phase = planned().name;
  if (measuring) return live;
  live.step = result_.verdict               ? "finishing"
              : stage_ == Stage::kResting   ? "settling"
              : stage_ == Stage::kWarmingUp ? "warming up"
                                            : "changing the mode";
  return live;
}

}  // namespace jetwatt
