#include <algorithm>
#include <csignal>
#include <cstdio>

#include "daemon/analysis/diagnose/throttling.hpp"
#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/cli/command.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/config/quantity.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/report/board_view.hpp"
#include "daemon/report/words.hpp"
#include "daemon/sampling/board_sampler.hpp"
#include "daemon/service/control_client.hpp"
#include "daemon/service/discovery.hpp"
#include "daemon/service/service.hpp"
#include "daemon/store/measured_costs.hpp"
#include "daemon/store/state_folder.hpp"

namespace jetwatt::cli {
namespace {

// The estimate of throttling where no daemon makes one, from readings of the board at any pace.
class OwnThrottling {
 public:
  explicit OwnThrottling(const config::Config& config) : costs_(read_measured_costs_quickly(config.state_dir)) {}

  Throttling add(Board board) {
    // A little over a batch, and the time until the counters are read again.
    constexpr double kQuietSeconds = kCounterBatchSeconds + 0.6;
    board.measured_costs = costs_;
    const Instant at = now();
    if (!samples_) samples_.emplace(recording_, at - Seconds(1e-3));
    // A change is taken to have come halfway since the last readings.
    const Seconds elapsed = at - samples_->last_cut();
    recording_.observe(at - elapsed / 2, board, Seconds::max());
    watch_.add(samples_->cut(at), conditions_of(board));
    seconds_ += elapsed.count();

    Throttling throttling = watch_.throttling();
    if (seconds_ >= kQuietSeconds) return throttling;
    for (const auto& [cause, count] : {std::pair(Limiter::kOverCurrent, board.over_current_events()),
                                       std::pair(Limiter::kUnderVoltage, board.under_voltage_events())}) {
      if (count > 0 && !throttling[cause].active) throttling[cause] = {.undecided = true};
    }
    return throttling;
  }

  double seconds() const { return seconds_; }

 private:
  MeasuredCosts costs_;
  ThrottleWatch watch_;
  Recording recording_;
  std::optional<Recording::Subscription> samples_;
  double seconds_ = 0;
};

// An idle board draws too little to raise an alarm.
bool may_raise_alarms(const Board& board) {
  constexpr double kBusyRatio = 0.5;
  return board.gpu_load_ratio() >= kBusyRatio || board.current_limit_ratio() >= kBusyRatio ||
         part(board.activity, &sensors::Activity::cpu_ratio) >= kBusyRatio;
}

// A core's load, and the traffic of swap, are the difference between two readings.
bool awaits_second_reading(const Board& board, double waited_seconds) {
  constexpr double kTwoReadingsSeconds = 0.8;
  // The readings of swap must be 0.4 s apart, and the next one after that can take 0.5 s more.
  constexpr double kTwoSwapReadingsSeconds = 1.1;
  const auto has_load = [](const sensors::Core& core) { return core.load_ratio.has_value(); };
  const bool lacks_loads = !board.cores().empty() && std::ranges::none_of(board.cores(), has_load);
  const bool lacks_swap =
      board.activity && board.activity->swap_used_bytes > 0 && !board.activity->swapped_bytes_per_second;
  return (lacks_loads && waited_seconds < kTwoReadingsSeconds) ||
         (lacks_swap && waited_seconds < kTwoSwapReadingsSeconds);
}

report::BoardView view_of(Board board, Throttling throttling, const config::Config& config,
                          const report::RecentBoards& recent) {
  auto state = board_state(std::move(board), config, active_run(config), std::move(throttling));
  state.earlier_alarm_events = recent.earlier_alarm_events();
  state.ongoing_events = ongoing_events_in_daemon(config);
  // Once the disk has hung, `--watch` waits only briefly for it.
  static bool hung = false;
  const auto read = [config, run = state.run] { return stored_warnings(config, run); };
  const auto stored = StateFolder(config.state_dir).queue().ask(Seconds(hung ? 0.1 : 2), read);
  hung = !stored;
  const Warning silent{"history", "the state folder does not answer", "check its disk", config.state_dir};
  state.other_warnings = stored.value_or(std::vector{silent});
  return report::board_view(std::move(state));
}

// On a busy board that has had alarms, this takes one batch of the counters, or two if they rise.
report::BoardView read_view(const config::Config& config) {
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
    if (!awaits_alarms && !awaits_second_reading(board, own.seconds())) loop.stop();
  };
  sampler.when_ready([&] {
    look();
    faster.emplace(sampler, [] {});
    timer.every(Seconds(0.1), look);
  });
  loop.run();
  return view_of(std::move(board), from_daemon.value_or(throttling), config, {});
}

class StatusWatch {
 public:
  StatusWatch(const config::Config& config, bool json, Seconds interval)
      : config_(config),
        json_(json),
        recent_{interval.count()},
        sampler_(loop_, config, false),
        timer_(loop_),
        own_throttling_(config) {
    // These must end the watch even while it waits for a reader that has stalled.
    const auto stop = [this](int) { loop_.stop(); };
    loop_.on_signals({SIGINT, SIGTERM, SIGQUIT, SIGHUP}, stop, WaitingCall::kFails);
    loop_.on_signals({SIGWINCH}, [this](int) { redraw(); });
    loop_.on_signals({SIGTSTP}, [this](int) { suspend(); });
    sampler_.when_ready([this, interval] {
      if (!json_ && terminal().rows > 0) screen_.emplace();
      refresh();
      timer_.every(interval, [this] { refresh(); });
    });
  }

  void run() { loop_.run(); }

 private:
  void refresh() {
    const Board board = sampler_.board();
    const Throttling own = own_throttling_.add(board);
    recent_.add(board);
    view_ = view_of(board, throttling_in_daemon(config_).value_or(own), config_, recent_);
    if (screen_) {
      redraw();
    } else if (json_) {
      print(report::status_json(view_) + '\n');
    } else {
      print(report::timestamp(wall_clock_seconds()) + '\n' + report::status_text(view_, recent_, terminal()) + '\n');
    }
    if (std::ferror(stdout) != 0) loop_.stop();  // The reader has had enough.
  }

  void redraw() const {
    if (screen_) Screen::draw(report::status_screen(view_, recent_, terminal()), terminal());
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
  report::RecentBoards recent_;
  Loop loop_;
  BoardSampler sampler_;
  Timer timer_;
  OwnThrottling own_throttling_;
  report::BoardView view_;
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
  const auto view = read_view(config);
  print(arguments.has("--json") ? indented(report::status_json(view)) : report::status_text(view, {}, terminal()));
  return 0;
}

}  // namespace

Command status_command() {
  return {"status",
          "Show the board now: power, temperatures, clocks, engines, mode, warnings",
          "jetwatt status --watch",
          {{"--watch", "", "Refresh until interrupted, with recent history"},
           {"--interval", "TIME", "Watch, with this time between refreshes [1s]"},
           json_option()},
          status};
}

}  // namespace jetwatt::cli
