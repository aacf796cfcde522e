#include "tests/sim/physics/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "tests/sim/physics/set_up.hpp"

namespace jetwatt::sim {
namespace {

using workloads::Device;

constexpr double kLongestStepSeconds = 0.5;
// Less work than this is rounding.
constexpr double kNoProducts = 1e-9;
constexpr double kRivalWatts = 3;
constexpr int kApplicationId = -1;
constexpr double kIdleCoreRatio = 0.01;
constexpr double kApplicationCoreRatio = 0.3;  // Of the first core, to feed the GPU.
// Unless it is fixed, the memory clock is at its cap under any work, and falls to this soon after.
constexpr double kRestingMemoryHertz = 2133e6;
constexpr double kMemoryGovernorSeconds = 0.1;

}  // namespace

Machine::Machine(const Parameters& parameters, double start_seconds)
    : parameters_(parameters),
      limits_(limits_of(parameters)),
      plant_(parameters),
      control_(parameters),
      alarms_(parameters),
      random_(parameters.seed),
      start_seconds_(start_seconds),
      now_seconds_(start_seconds),
      core_busy_seconds_(limits_.cores.size()) {
  if (parameters.application != Application::kNone) {
    open(kApplicationId, {});
    application_switch_seconds_ = start_seconds;
    switch_application();
  }
  balance();
  // A rival or an application that is there from the start has been for a while.
  plant_.step(1, activity_);
}

workloads::Ready Machine::open(int id, const workloads::Load& load) {
  double free_bytes = parameters_.memory.free_bytes;
  for (const auto& entry : jobs_) free_bytes -= entry.second.free.memory_bytes;
  const workloads::Load fitted = fit_load(parameters_, load, free_bytes);
  price(jobs_[id] = {fitted});
  workloads::Ready ready = ready_for(parameters_, load, fitted);
  if (fitted.device == Device::kCuda) ready.preempted_ratio = std::min(rival_share(), 0.5);
  return ready;
}

double Machine::open_application(int id, const Frame& frame) {
  const bool uses_gpu = frame.gpu_seconds > 0 || frame.memory_seconds > 0;
  price(jobs_[id] = {.load = {.device = uses_gpu ? Device::kCuda : Device::kCpu}, .frame = frame});
  return frame_cost(at_clock(parameters_, parameters_.gpu.hertz), frame).product_seconds;
}

void Machine::submit(int id, int products) {
  const double jitter = std::exp(parameters_.gpu.jitter_ratio * std::normal_distribution()(random_));
  jobs_.at(id).queue.push_back({products, products * jitter});
  balance();
}

void Machine::close(int id) {
  jobs_.erase(id);
  balance();
}

void Machine::set_mode(int id) {
  const std::size_t index = mode_index(parameters_.module, id);
  const PowerMode wanted = modes_of(parameters_.module)[index];
  if (wanted.tpc_mask != mode().tpc_mask) throw std::runtime_error(fmt::format("mode {} needs a reboot", id));
  parameters_.declared_mode = index;
  parameters_.cpu.pinned = parameters_.gpu.pinned = false;
  ClockLimits limits = limits_;
  for (int core = 0; CoreLimits & each : limits.cores)
    each = {core++ < wanted.cores, {kCpuFloorHertz, wanted.cpu_hertz}};
  limits.gpu = {kGpuFloorHertz, wanted.gpu_hertz};
  limits.emc_cap_hertz = wanted.memory_hertz;
  set_limits(limits);
}

void Machine::set_pinned(bool pinned) {
  ClockLimits limits = limits_;
  for (CoreLimits& core : limits.cores) core.range.floor_hertz = pinned ? core.range.cap_hertz : kCpuFloorHertz;
  limits.gpu.floor_hertz = pinned ? limits.gpu.cap_hertz : kGpuFloorHertz;
  limits.emc_fixed_hertz = pinned ? std::optional(limits.emc_cap_hertz) : std::nullopt;
  parameters_.cpu.pinned = parameters_.gpu.pinned = pinned;
  set_limits(limits);
}

void Machine::set_caps(std::optional<double> cpu_hertz, std::optional<double> gpu_hertz,
                       std::optional<double> emc_hertz) {
  ClockLimits limits = limits_;
  const auto set_cap = [](ClockRange& range, double hertz, bool pinned) {
    range = {pinned ? hertz : range.floor_hertz, hertz};
  };
  if (cpu_hertz) {
    const double hertz = cpu_frequencies(parameters_.module).round_down(*cpu_hertz);
    for (CoreLimits& core : limits.cores) set_cap(core.range, hertz, parameters_.cpu.pinned);
  }
  if (gpu_hertz)
    set_cap(limits.gpu, gpu_frequencies(parameters_.module).round_down(*gpu_hertz), parameters_.gpu.pinned);
  if (emc_hertz) {
    limits.emc_cap_hertz = emc_frequencies().round_up(*emc_hertz);
    if (limits.emc_fixed_hertz) limits.emc_fixed_hertz = limits.emc_cap_hertz;
  }
  set_limits(limits);
}

// Work on the CPU runs at the mean cap of the online cores: their governor follows it at once.
void Machine::set_limits(const ClockLimits& limits) {
  limits_ = limits;
  int cores = 0;
  double sum_hertz = 0;
  for (const CoreLimits& core : limits.cores) {
    if (!core.online) continue;
    ++cores;
    sum_hertz += core.range.cap_hertz;
  }
  parameters_.cpu.cores = cores;
  parameters_.cpu.set_hertz(sum_hertz / cores);
  parameters_.gpu.hertz = limits.gpu.cap_hertz;
  parameters_.memory.set_hertz(limits.emc_fixed_hertz.value_or(limits.emc_cap_hertz));
  control_.set_range(limits.gpu);
  for (auto& [id, job] : jobs_) price(job);
  balance();
}

double Machine::emc_hertz() const {
  if (limits_.emc_fixed_hertz) return *limits_.emc_fixed_hertz;
  const bool resting = now_seconds_ - last_work_seconds_ > kMemoryGovernorSeconds;
  return resting ? std::min(kRestingMemoryHertz, limits_.emc_cap_hertz) : limits_.emc_cap_hertz;
}

Sensed Machine::sense() {
  Sensed sensed = plant_.sense();
  sensed.gpu_clock = control_.clock();
  for (std::size_t core = 0; core < limits_.cores.size(); ++core) {
    const auto& [online, range] = limits_.cores[core];
    const double min_hertz = std::min(range.floor_hertz, range.cap_hertz);
    const bool busy = core_busy_ratio(core) > kIdleCoreRatio;
    sensed.core_clocks.push_back({online, busy ? range.cap_hertz : min_hertz, min_hertz, range.cap_hertz});
  }
  sensed.emc_hertz = emc_hertz();
  sensed.alarm_events = alarms_.published();
  sensed.core_busy_seconds = core_busy_seconds_;
  sensed.uptime_seconds = now_seconds_ - start_seconds_;
  return sensed;
}

// Its work is one batch that never ends.
void Machine::switch_application() {
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  if (now_seconds_ < application_switch_seconds_) return;
  auto& queue = jobs_.at(kApplicationId).queue;
  if (queue.empty()) {
    queue.push_back({.left_products = kEndless});
  } else {
    queue.clear();
  }
  application_switch_seconds_ += parameters_.application_turn_seconds;
  if (parameters_.application == Application::kSteady) application_switch_seconds_ = kEndless;
}

double Machine::core_busy_ratio(std::size_t core) const {
  if (!limits_.cores[core].online) return 0;
  double ratio = kIdleCoreRatio;
  for (const auto& [id, job] : jobs_) {
    if (job.queue.empty()) continue;
    if (job.load.device == Device::kCpu && !job.frame) return 1;
    if (core == 0) ratio = std::max(ratio, id == kApplicationId ? kApplicationCoreRatio : job.free.first_core_ratio);
  }
  return ratio;
}

void Machine::run_cores(double seconds) {
  for (std::size_t core = 0; core < core_busy_seconds_.size(); ++core) {
    core_busy_seconds_[core] += seconds * core_busy_ratio(core);
  }
}

double Machine::rival_share() const {
  const auto& rival = parameters_.rival;
  if (now_seconds_ - start_seconds_ < rival.after_seconds) return 0;
  const bool shared = std::any_of(jobs_.begin(), jobs_.end(), [](const auto& entry) {
    return entry.second.load.device == Device::kCuda && !entry.second.queue.empty();
  });
  return shared ? std::min(rival.busy_ratio, 0.5) : rival.busy_ratio;
}

double Machine::share_of(const Job& job) const {
  if (job.queue.empty()) return 0;
  const auto sharers = std::count_if(jobs_.begin(), jobs_.end(), [&](const auto& entry) {
    return entry.second.load.device == job.load.device && !entry.second.queue.empty();
  });
  return (job.load.device == Device::kCuda ? 1 - rival_share() : 1) / static_cast<double>(sharers);
}

void Machine::price(Job& job) const {
  const auto cost_with = [&](double cycle_ratio) {
    const Parameters running = at_clock(parameters_, control_.clock().hertz, cycle_ratio);
    return job.frame ? frame_cost(running, *job.frame) : cost_of(running, job.load);
  };
  job.free = cost_with(1);
  job.over_current = cost_with(kOverCurrentCycles);
  job.under_voltage = cost_with(kUnderVoltageCycles);
}

Activity Machine::activity_at(Cost Job::*cost) const {
  Activity activity;
  activity.add({.gpu_busy_ratio = 1, .gpu_watts = kRivalWatts}, rival_share());
  for (const auto& entry : jobs_) activity.add((entry.second.*cost).activity, share_of(entry.second));
  return activity;
}

void Machine::balance() {
  const Activity free = activity_at(&Job::free);
  const Activity over_current = activity_at(&Job::over_current);
  const Activity under_voltage = activity_at(&Job::under_voltage);
  cut_ = cut_for(parameters_, draw_of(parameters_, free), draw_of(parameters_, over_current),
                 draw_of(parameters_, under_voltage));
  activity_ = {};
  activity_.add(free, 1 - cut_.time_ratio);
  activity_.add(cut_.under_voltage ? under_voltage : over_current, cut_.time_ratio);
  for (auto& [id, job] : jobs_) {
    const Cost& cut = cut_.under_voltage ? job.under_voltage : job.over_current;
    const double alone = (1 - cut_.time_ratio) / job.free.product_seconds + cut_.time_ratio / cut.product_seconds;
    job.products_per_second = hung(job) ? 0 : share_of(job) * alone;
    if (!job.queue.empty()) last_work_seconds_ = now_seconds_;
  }
  plant_.set_memory_hertz(emc_hertz());
}

bool Machine::suffers(const Job& job, Fault fault) const {
  return parameters_.fault == fault && job.busy_seconds >= parameters_.fault_after_seconds;
}

// A hung kernel spins: it draws power as before, and never ends.
bool Machine::hung(const Job& job) const {
  return job.load.device == Device::kCuda && suffers(job, Fault::kGpuHang);
}

double Machine::seconds_to_next_finish() const {
  double seconds = std::numeric_limits<double>::infinity();
  for (const auto& [id, job] : jobs_) {
    if (job.products_per_second > 0)
      seconds = std::min(seconds, job.queue.front().left_products / job.products_per_second);
  }
  return seconds;
}

std::vector<Finished> Machine::step(double seconds) {
  const double longest_seconds = limits_.gpu.pinned() ? kLongestStepSeconds : ClockControl::kGovernorSeconds;
  std::vector<Finished> finished;
  while (seconds > 0) {
    const double part_seconds = std::min({seconds, longest_seconds, seconds_to_next_finish()});
    run(part_seconds);
    collect(finished);
    switch_application();
    balance();
    seconds -= part_seconds;
  }
  return finished;
}

void Machine::run(double seconds) {
  const double hertz = control_.clock().hertz;
  bool working = false;
  for (auto& [id, job] : jobs_) {
    if (job.queue.empty()) continue;
    working = true;
    Queued& batch = job.queue.front();
    job.busy_seconds += seconds;
    batch.busy_seconds += seconds;
    batch.cycles += seconds * hertz * parameters_.gpu.measured_ratio * cut_.cycle_ratio();
    batch.left_products -= job.products_per_second * seconds;
  }
  run_cores(seconds);
  plant_.step(seconds, activity_);
  alarms_.step(seconds, cut_, activity_.gpu_busy_ratio);
  control_.step(seconds, activity_.gpu_busy_ratio, plant_.junction_celsius());
  now_seconds_ += seconds;
  if (working) last_work_seconds_ = now_seconds_;
  if (control_.clock().hertz == hertz) return;
  for (auto& [id, job] : jobs_) price(job);
}

void Machine::collect(std::vector<Finished>& finished) {
  for (auto& [id, job] : jobs_) {
    if (job.queue.empty() || hung(job) || job.queue.front().left_products > kNoProducts) continue;
    const Queued& done = job.queue.front();
    const std::uint64_t wrong = !job.frame && suffers(job, Fault::kWrongResult) ? 1 : 0;
    const std::uint64_t verified = static_cast<std::uint64_t>(done.products) - wrong;
    const bool counted = job.load.device == Device::kCuda;
    finished.push_back({id,
                        {verified, wrong, now_seconds_, done.busy_seconds, counted ? done.cycles : 0,
                         counted ? done.busy_seconds : 0}});
    job.queue.pop_front();
  }
}

}  // namespace jetwatt::sim
