#include "daemon/report/status.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "daemon/analysis/diagnose/throttling.hpp"
#include "daemon/analysis/explain/curve.hpp"
#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/cli/command.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/config/quantity.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/report/words.hpp"
#include "daemon/sampling/board_sampler.hpp"
#include "daemon/service/control_client.hpp"
#include "daemon/service/discovery.hpp"
#include "daemon/settings/saved_mode.hpp"
#include "daemon/store/measured_costs.hpp"
#include "daemon/store/restart_block.hpp"

namespace jetwatt::cli {
namespace {

Sample as_sample(const Board& board, double seconds) {
  Sample sample{.seconds = seconds};
  for (const Channel& channel : kChannels) {
    channel.read_all(board, [&](const std::string& label, std::optional<double> value) {
      if (value) channel.in(sample, label) = {seconds, *value, *value, *value};
    });
  }
  return sample;
}

// The estimate of throttling where no daemon makes one, from readings of the board at any pace.
class OwnThrottling {
 public:
  explicit OwnThrottling(const config::Config& config) : costs_(read_measured_costs_quickly(config.state_dir)) {}

  Throttling add(Board board) {
    // A little over a batch, and the time until the counters are read again.
    constexpr double kQuietSeconds = kCounterBatchSeconds + 0.6;
    board.measured_costs = costs_;
    const Instant at = now();
    const double seconds = last_ ? (at - last_at_).count() : 1e-3;
    Sample sample = as_sample(last_ ? *last_ : board, seconds / 2);
    sample.merge(as_sample(board, seconds / 2));
    watch_.add(sample, conditions_of(board));
    seconds_ += seconds;
    last_at_ = at;
    last_ = std::move(board);

    Throttling throttling = watch_.throttling();
    if (seconds_ >= kQuietSeconds) return throttling;
    for (const auto& [cause, count] : {std::pair(Limiter::kOverCurrent, last_->over_current_events()),
                                       std::pair(Limiter::kUnderVoltage, last_->under_voltage_events())}) {
      if (count > 0 && !throttling[cause].active) throttling[cause] = {.undecided = true};
    }
    return throttling;
  }

  double seconds() const { return seconds_; }

 private:
  MeasuredCosts costs_;
  ThrottleWatch watch_;
  std::optional<Board> last_;
  Instant last_at_;
  double seconds_ = 0;
};

// An idle board draws too little to raise an alarm.
bool may_raise_alarms(const Board& board) {
  constexpr double kBusyRatio = 0.5;
  return board.gpu_load_ratio() >= kBusyRatio || board.current_limit_ratio() >= kBusyRatio ||
         part(board.activity, &sensors::Activity::cpu_ratio) >= kBusyRatio;
}

// A core's load is the difference between two readings.
bool awaits_core_loads(const Board& board, double waited_seconds) {
  constexpr double kTwoReadingsSeconds = 0.8;
  const auto has_load = [](const sensors::Core& core) { return core.load_ratio.has_value(); };
  return waited_seconds < kTwoReadingsSeconds && !board.cores().empty() &&
         std::ranges::none_of(board.cores(), has_load);
}

// On a busy board that has had alarms, this takes one batch of the counters, or two if they rise.
std::pair<Board, Throttling> read_board_and_throttling(const config::Config& config) {
  const auto from_daemon = throttling_in_daemon(config);
  OwnThrottling own(config);
  Loop loop;
  BoardSampler sampler(loop, config, false);
  std::optional<BoardSampler::Listener> faster;
  Timer timer(loop);
  Board board;
  Throttling throttling;
  std::optional<bool> watches_alarms;
  const auto look = [&] {
    board = sampler.board();
    throttling = own.add(board);
    const bool open = std::ranges::any_of(throttling, [](const auto& entry) {
      const auto& [cause, throttle] = entry;
      const bool has_alarms = cause == Limiter::kOverCurrent || cause == Limiter::kUnderVoltage;
      return has_alarms && throttle.events_per_second != 0;
    });
    if (!watches_alarms) watches_alarms = !from_daemon && may_raise_alarms(board);
    const bool awaits_alarms = open && watches_alarms == true && own.seconds() < 2 * kCounterBatchSeconds;
    if (!awaits_alarms && !awaits_core_loads(board, own.seconds())) loop.stop();
  };
  sampler.when_ready([&] {
    look();
    faster.emplace(sampler, [] {});
    timer.every(Seconds(0.1), look);
  });
  loop.run();
  return {std::move(board), from_daemon.value_or(throttling)};
}

report::Status status_of(Board board, Throttling throttling, const config::Config& config) {
  if (const auto governor = estimate_governor(as_sample(board, 1))) {
    throttling[Limiter::kGovernor] = *governor;
    throttling[Limiter::kGovernor].lost_seconds.reset();
  }
  report::Status now{.board = std::move(board),
                     .user_budget_watts = config.run.budget_watts,
                     .run = active_run(config),
                     .throttling = std::move(throttling)};
  const bool sweeping = now.run && type_of(now.run->kind).changes_settings;
  if (!sweeping && has_saved_mode(config.root)) now.extra_warnings.push_back(saved_mode_warning());
  try {
    // A read that hung is not repeated, or `--watch` would pile up threads.
    static bool hung = false;
    const auto hold = hung ? std::nullopt : within_time(Seconds(2), [config] { return restart_block(config); });
    hung = !hold;
    if (hung) now.extra_warnings.push_back({"history", config.state_dir + " does not answer", "check its disk"});
    if (hold && *hold) now.extra_warnings.push_back(**hold);
  } catch (const std::exception&) {
    // The board's status does not depend on the history, which this user may not be allowed to read.
  }
  return now;
}

class StatusWatch {
 public:
  StatusWatch(const config::Config& config, bool json, Seconds interval)
      : config_(config),
        json_(json),
        interval_(interval),
        sampler_(loop_, config, false),
        timer_(loop_),
        own_throttling_(config) {
    // These must end the watch even while it waits for a reader that has stalled.
    const auto stop = [this](int) { loop_.stop(); };
    loop_.on_signals({SIGINT, SIGTERM, SIGQUIT, SIGHUP}, stop, WaitingCall::kFails);
    loop_.on_signals({SIGWINCH}, [this](int) { redraw(); });
    loop_.on_signals({SIGTSTP}, [this](int) { suspend(); });
    sampler_.when_ready([this] {
      if (!json_ && terminal().rows > 0) screen_.emplace();
      refresh();
      timer_.every(interval_, [this] { refresh(); });
    });
  }

  void run() { loop_.run(); }

 private:
  void refresh() {
    auto history = std::move(status_.history);
    const Board board = sampler_.board();
    const Throttling own = own_throttling_.add(board);
    status_ = status_of(board, throttling_in_daemon(config_).value_or(own), config_);
    status_.history = std::move(history);
    status_.interval_seconds = interval_.count();
    status_.remember();
    if (screen_) {
      redraw();
    } else if (json_) {
      print(report::status_json(status_) + '\n');
    } else {
      print(report::timestamp(wall_clock_seconds()) + '\n' + report::status_text(status_, terminal()) + '\n');
    }
    if (std::ferror(stdout) != 0) loop_.stop();  // The reader has had enough.
  }

  void redraw() const {
    if (screen_) Screen::draw(report::status_screen(status_, terminal()), terminal());
  }

  void suspend() {
    const bool shown = screen_.has_value();
    screen_.reset();
    std::raise(SIGSTOP);
    if (shown) screen_.emplace();
    redraw();
  }

  const config::Config& config_;
  bool json_;
  Seconds interval_;
  Loop loop_;
  BoardSampler sampler_;
  Timer timer_;
  OwnThrottling own_throttling_;
  report::Status status_;
  std::optional<Screen> screen_;
};

double parse_refresh_seconds(std::string_view typed) {
  const double seconds = config::parse_seconds(typed);
  if (seconds < 0.1 || seconds > 3600) throw InputError("must be from 0.1s to 1h");
  return seconds;
}

int status(const Arguments& arguments) {
  const auto config = config_for_control(arguments.overrides(), true);
  const auto interval = arguments.get("--interval", parse_refresh_seconds);
  if (arguments.has("--watch") || interval) {
    StatusWatch(config, arguments.has("--json"), Seconds(interval.value_or(1))).run();
    return 0;
  }
  auto [board, throttling] = read_board_and_throttling(config);
  const auto now = status_of(std::move(board), std::move(throttling), config);
  print(arguments.has("--json") ? indented(report::status_json(now)) : report::status_text(now, terminal()));
  return 0;
}

}  // namespace

Command status_command() {
  return {"status",
          "Show the board now: power, temperatures, clocks, engines, mode, warnings",
          "jetwatt status --watch",
          {{"--watch", "", "Refresh until interrupted, with recent history"},
           {"--interval", "TIME", "Watch, with this time between refreshes (default 1s)"},
           json_option()},
          status};
}

}  // namespace jetwatt::cli
