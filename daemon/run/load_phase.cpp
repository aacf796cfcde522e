#include "daemon/run/load_phase.hpp"

#include <algorithm>
#include <cmath>

namespace jetwatt {

LoadPhase::LoadPhase(Instant now, PhasePlan plan, RunContext& context)
    : PhaseRun(std::move(plan), context), start_(now) {
  if (plan_.hold) description_.hold = HoldResult{plan_.hold->value};
  if (plan_.until == Until::kCool) {
    constexpr double kNearStartCelsius = 5;
    description_.cool = CoolResult{plan_.cool_celsius.value_or(context.start_celsius.value_or(0) + kNearStartCelsius)};
  }
}

void LoadPhase::tick(Instant now) {
  const auto& workers = context_.workers;
  if (stage_ == Stage::kSetUp && std::all_of(workers.begin(), workers.end(), [](auto& w) { return w.ready(); })) {
    begin_load(now);
  }
  if (hold_) steer(now);
  if (plan_.square_seconds && measuring()) {
    const double periods = (now - stage_start_).count() / *plan_.square_seconds;
    context_.pace(now, periods - std::floor(periods) < 0.5 || (now - stage_start_).count() >= plan_.seconds ? 1 : 0);
  }
  if (workers.empty()) {
    advance(now);
  } else if (now - context_.samples.last_cut() >= kLongestSample) {
    cut(now, false);
  }
}

void LoadPhase::begin_load(Instant now) {
  stage_ = Stage::kSettling;
  stage_start_ = now;
  describe();
  for (const auto& worker : context_.workers) earlier_stalled_seconds_.push_back(worker.stalled_seconds(now));
  if (!plan_.hold) return context_.pace(now, 1);
  PowerHold::Setting setting{.target_watts = plan_.hold->value, .rest_watts = context_.least_watts.value_or(0)};
  if (context_.board.power) setting.lag_seconds = context_.board.power->lag_seconds;
  // A hold that follows another starts from its duty, unless that is too small to measure the gain with.
  if (context_.duty < 1) setting.first_duty = std::max(context_.duty, 0.2);
  for (const auto& worker : context_.workers)
    setting.product_seconds = std::max(setting.product_seconds, worker.product_seconds());
  hold_.emplace(now, setting);
}

void LoadPhase::steer(Instant now) {
  const auto& power = context_.board.power;
  const auto has_counter = [](const sensors::Rail& rail) { return rail.joules.has_value(); };
  if (power && std::ranges::any_of(power->rails, has_counter)) hold_->note_counter();
  // The window's first readings are still of the time before it.
  if (power && measuring() && (now - stage_start_).count() >= power->lag_seconds) hold_->keep_mean();
  // A dead monitor would drive the load to its full power.
  const auto watts = context_.board.module_watts();
  hold_->observe(now, possible_watts(watts.value_or(0)) ? watts : std::nullopt);
  context_.pace(now, hold_->duty());
  if (stage_ == Stage::kSettling || hold_->out_of_reach()) description_.hold->out_of_reach = hold_->out_of_reach();
}

bool LoadPhase::has_cooled() {
  CoolResult& cool = *description_.cool;
  const auto* zone = context_.board.hottest_zone();
  const bool known = zone != nullptr && possible_celsius(zone->celsius) && !context_.analysis.hottest_zone_missing();
  cool.last_celsius = known ? std::optional(zone->celsius) : std::nullopt;
  cool.reached = known && zone->celsius <= cool.target_celsius;
  return cool.reached;
}

bool LoadPhase::stage_over(double elapsed_seconds) {
  if (stage_ == Stage::kMeasuring) {
    const bool reached_goal = plan_.until == Until::kCool ? has_cooled() : reached_plateau(elapsed_seconds);
    return reached_goal || elapsed_seconds >= plan_.seconds;
  }
  return elapsed_seconds >= *plan_.settle_seconds && !context_.awaits_caps && (!hold_ || hold_->settled());
}

void LoadPhase::on_product(Instant stamp) {
  if (stage_ != Stage::kSetUp) advance(stamp);
}

void LoadPhase::advance(Instant at) {
  if (done()) return;
  const double elapsed = (at - stage_start_).count();
  const bool over = stage_over(elapsed);
  if (over || !last_cut_aligned_ || at - context_.samples.last_cut() >= kSample) cut(at, true);
  if (!over) return;
  if (hold_ && stage_ == Stage::kSettling) description_.hold->settle_seconds = elapsed;
  if (plan_.cap_setting() != nullptr && stage_ == Stage::kSettling) describe();
  stage_ = stage_ == Stage::kSettling ? Stage::kMeasuring : Stage::kDone;
  stage_start_ = at;
  context_.host.mark(measuring());
}

void LoadPhase::cut(Instant at, bool aligned) {
  Sample sample = context_.samples.cut(at);
  sample.measured = stage_ == Stage::kMeasuring;
  sample.aligned = last_cut_aligned_ = aligned;
  for (auto& worker : context_.workers) sample.work.push_back(worker.take_work());
  if (hold_) sample.target_watts = {sample.seconds, plan_.hold->value, plan_.hold->value, plan_.hold->value};
  const bool load_reading_fresh = (at - start_).count() - sample.seconds >= context_.board.gpu_load_lag_seconds();
  if (sample.measured && sample.work.empty() && load_reading_fresh) {
    idle_gpu_load_.merge(sample.gpu_load_ratio);
    context_.idle_gpu_load_ratio = idle_gpu_load_.known_mean();
  }
  count_stalls(at);
  record(std::move(sample));
}

void LoadPhase::count_stalls(Instant at) {
  for (std::size_t i = 0; i < std::min(earlier_stalled_seconds_.size(), context_.workers.size()); ++i) {
    const double seconds = context_.workers[i].stalled_seconds(at) - earlier_stalled_seconds_[i];
    description_.stalled_seconds = std::max(description_.stalled_seconds, seconds);
  }
}

void LoadPhase::break_off(Instant now) {
  context_.host.mark(false);
  if (done()) return;
  description_.ended_early = true;
  describe();
  const auto& workers = context_.workers;
  if (!workers.empty() && stage_ != Stage::kSetUp && workers.front().stamp() > context_.samples.last_cut()) {
    cut(workers.front().stamp(), true);
  }
  cut(now, workers.empty());
  stage_ = Stage::kDone;
}

void LoadPhase::report(LiveRun& live) const {
  PhaseRun::report(live);
  if (stage_ == Stage::kSettling) live.step = "settling";
  for (const auto& worker : context_.workers) {
    if (!worker.ready()) live.step = worker.step();
  }
}

}  // namespace jetwatt
