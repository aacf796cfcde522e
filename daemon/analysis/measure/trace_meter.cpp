#include "daemon/analysis/measure/trace_meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "daemon/analysis/measure/working_part.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

using workloads::KernelLevels;
using workloads::kTraceIntervalSeconds;
using workloads::TraceKind;
using workloads::TraceName;

constexpr std::size_t kMostTraceSteps = 512;
constexpr std::size_t kMostNamesInAStep = 96;
constexpr double kLongestTraceSeconds = 1e8;
// No count, size or rate is greater.
constexpr double kLargestTraceFigure = 1e15;

constexpr std::size_t kMostListedKernels = 15;
constexpr std::size_t kMostListedOthers = 10;

// With more missing than this, the costliest may be missing.
constexpr double kMostLostRecordsRatio = 0.05;
constexpr double kMostUntracedRatio = 0.2;
constexpr double kLeastComparedKernelSeconds = 0.01;

constexpr std::optional<double> KernelLevels::*kKernelLevels[] = {
    &KernelLevels::sm_active_ratio, &KernelLevels::tensor_active_ratio, &KernelLevels::issue_ratio,
    &KernelLevels::l2_bytes_per_second, &KernelLevels::dram_bytes_per_second};
constexpr std::size_t kRatiosAmongLevels = 3;

double at_most(double value, double most) {
  return value > 0 ? std::min(value, most) : 0;
}

double trace_share(double part, double whole) {
  return whole > 0 ? at_most(part / whole, 1) : 0;
}

template <class T>
std::span<const T> first_of(const std::vector<T>& list, std::size_t most) {
  return std::span(list).first(std::min(list.size(), most));
}

// The costliest first. A fit may be all that a step has of a kernel.
template <class Map>
std::vector<const typename Map::value_type*> by_cost(const Map& sums, bool with_fits = false) {
  std::vector<const typename Map::value_type*> sorted;
  sorted.reserve(sums.size());
  for (const auto& entry : sums) sorted.push_back(&entry);
  std::ranges::sort(sorted, std::greater(), [&](const auto* entry) {
    return std::max(entry->second.seconds, with_fits ? entry->second.fitted_seconds : 0);
  });
  return sorted;
}

double seconds_within(std::span<const WorkingSpan> spans, double start_seconds, double end_seconds) {
  double seconds = 0;
  for (const WorkingSpan& span : spans)
    seconds += std::max(std::min(span.end_seconds, end_seconds) - std::max(span.start_seconds, start_seconds), 0.0);
  return seconds;
}

CallKind kind_of_call(const std::string& name) {
  const std::string lower = text::lower(name);
  const auto has = [&](const char* word) { return lower.find(word) != std::string::npos; };
  if (has("synchronize") || has("query")) return CallKind::kWaits;
  for (const char* word :
       {"alloc", "free", "register", "memcreate", "memmap", "memunmap", "memrelease", "memsetaccess"}) {
    if (has(word)) return CallKind::kAllocates;
  }
  return has("memcpy") || has("memset") || has("prefetch") ? CallKind::kCopies : CallKind::kOther;
}

}  // namespace

void TraceMeter::Sums::add(const Sums& other, double weight) {
  count += other.count * weight;
  seconds += other.seconds * weight;
  gpu_idle_seconds += other.gpu_idle_seconds * weight;
  bytes += other.bytes * weight;
  fitted_seconds += other.fitted_seconds;
  levels.resize(std::max(levels.size(), other.levels.size()));
  for (std::size_t i = 0; i < other.levels.size(); ++i) levels[i].merge(other.levels[i]);
}

void TraceMeter::Step::add_times(const workloads::TraceTimes& other, double weight) {
  for (const auto member : {&TraceTimes::kernel_seconds, &TraceTimes::copy_seconds, &TraceTimes::call_idle_seconds,
                            &TraceTimes::launches, &TraceTimes::counted_kernel_seconds, &TraceTimes::untraced_seconds})
    this->*member += at_most(other.*member, kLargestTraceFigure) * weight;
}

void TraceMeter::Step::drop_cheapest_names() {
  if (sums.size() <= kMostNamesInAStep) return;
  const auto sorted = by_cost(sums, true);
  for (const auto* entry : std::span(sorted).subspan(workloads::kMostTraceTotals)) sums.erase(sums.find(entry->first));
}

// Records that came late were summed up without the others, so the same time may have been counted twice.
void TraceMeter::Step::keep_within(double seconds) {
  kernel_seconds = std::min(kernel_seconds, seconds);
  copy_seconds = std::min(copy_seconds, seconds - kernel_seconds);
  call_idle_seconds = at_most(call_idle_seconds, seconds - kernel_seconds - copy_seconds);
  const double most[] = {kernel_seconds, kernel_seconds + copy_seconds, seconds};  // By kind.
  double all[std::size(most)] = {};
  double all_idle = 0;
  for (const auto& [name, each] : sums) {
    all[static_cast<std::size_t>(name.kind)] += each.seconds;
    all_idle += each.gpu_idle_seconds;
  }
  for (auto& [name, each] : sums) {
    const auto kind = static_cast<std::size_t>(name.kind);
    each.seconds *= trace_share(most[kind], all[kind]);
    each.gpu_idle_seconds = std::min(each.gpu_idle_seconds * trace_share(call_idle_seconds, all_idle), each.seconds);
  }
}

TraceMeter::Step& TraceMeter::step_at(double seconds) {
  while (steps_.size() >= kMostTraceSteps) {
    step_seconds_ *= 2;
    for (const auto& [index, step] : std::exchange(steps_, {})) {
      Step& joined = steps_[index / 2];
      joined.add_times(step, 1);
      for (const auto& [name, each] : step.sums) joined.sums[name].add(each, 1);
      joined.drop_cheapest_names();
    }
  }
  return steps_[static_cast<std::int64_t>((seconds + grid_offset_seconds_) / step_seconds_)];
}

void TraceMeter::add(const workloads::TraceReport& report, double start_seconds) {
  constexpr std::size_t kLongestTraceFailure = 1000;
  if (report.failure) failure_ = text::printable(report.failure->substr(0, kLongestTraceFailure));
  records_ += at_most(report.records, kLargestTraceFigure);
  lost_records_ += at_most(report.lost_records, kLargestTraceFigure);
  // The steps lie on the intervals' grid, so that no interval is in two of them.
  grid_offset_seconds_ = start_seconds - std::floor(start_seconds / kTraceIntervalSeconds) * kTraceIntervalSeconds;
  const auto names = printable_names(report.names);
  const auto in_run = [&](double seconds) {
    return seconds >= start_seconds && seconds - start_seconds < kLongestTraceSeconds;
  };
  for (const auto& interval : first_of(report.intervals, workloads::kMostTraceIntervals)) {
    const double middle = interval.start_seconds + kTraceIntervalSeconds / 2;
    if (in_run(middle)) add(interval, names, middle - start_seconds);
  }
  if (const auto& fit = report.fit; fit && in_run(fit->end_seconds))
    add(*fit, names, at_most((fit->start_seconds + fit->end_seconds) / 2 - start_seconds, kLongestTraceSeconds));
  if (report.excerpt && in_run(report.excerpt->start_seconds)) excerpts_.add(*report.excerpt, start_seconds);
}

void TraceMeter::add(const workloads::TraceInterval& interval, const std::vector<TraceName>& names,
                     double middle_seconds) {
  const double end_seconds = middle_seconds + kTraceIntervalSeconds / 2;
  const bool late = middle_seconds < reported_seconds_;
  reported_seconds_ = std::max(reported_seconds_, end_seconds);
  Step& step = step_at(middle_seconds);
  step.add_times(interval, 1);
  if (late) step.untraced_seconds -= at_most(interval.kernel_seconds, step.untraced_seconds);
  for (const auto& total : first_of(interval.totals, workloads::kMostTraceTotals)) {
    if (total.name >= names.size()) continue;
    const TraceName& name = names[total.name];
    const Sums each{at_most(total.count, kLargestTraceFigure), at_most(total.seconds, kTraceIntervalSeconds),
                    name.kind == TraceKind::kCall ? at_most(total.gpu_idle_seconds, kTraceIntervalSeconds) : 0,
                    at_most(total.bytes, kLargestTraceFigure)};
    step.sums[name].add(each, 1);
  }
  step.drop_cheapest_names();
}

void TraceMeter::add(const workloads::TraceFit& fit, const std::vector<TraceName>& names, double middle_seconds) {
  Step& step = step_at(middle_seconds);
  for (const auto& kernel : first_of(fit.kernels, workloads::kMostTraceTotals)) {
    if (kernel.name >= names.size()) continue;
    Sums each{.fitted_seconds = at_most(kernel.seconds, kLongestTraceSeconds)};
    for (const auto member : kKernelLevels) {
      auto level = kernel.*member;
      if (level) level = at_most(*level, each.levels.size() < kRatiosAmongLevels ? 1 : kLargestTraceFigure);
      each.levels.push_back(Level::steady(level, each.fitted_seconds));
    }
    step.sums[names[kernel.name]].add(each, 1);
  }
  step.drop_cheapest_names();
}

TraceTimeline TraceMeter::timeline_of(const Step& sum) const {
  constexpr std::size_t kMostDrawn = 6;
  constexpr std::int64_t kMostDrawnSteps = 200;
  if (steps_.empty()) return {};
  const std::int64_t first = steps_.begin()->first;
  const std::int64_t range = steps_.rbegin()->first - first;
  const std::int64_t joined = range / kMostDrawnSteps + 1;
  TraceTimeline timeline{static_cast<double>(first) * step_seconds_ - grid_offset_seconds_,
                         static_cast<double>(joined) * step_seconds_};
  for (const auto* named : by_cost(sum.sums)) {
    const TraceName& name = named->first;
    if (name.kind == TraceKind::kCall || timeline.time_ratios.size() == kMostDrawn) continue;
    std::vector<double> ratios(static_cast<std::size_t>(range / joined) + 1);
    for (const auto& [index, step] : steps_) {
      if (const auto found = step.sums.find(name); found != step.sums.end())
        ratios[static_cast<std::size_t>((index - first) / joined)] += found->second.seconds;
    }
    for (double& ratio : ratios) ratio = std::round(1e3 * trace_share(ratio, timeline.step_seconds)) / 1e3;
    timeline.time_ratios[name.text] = std::move(ratios);
  }
  return timeline;
}

TraceMeter::Step TraceMeter::sum_in(std::span<const WorkingSpan> working) const {
  // A fit is kept at its middle, and reaches this far to either side.
  constexpr double kFitReachSeconds = 1;
  const WorkingSpan whole[] = {{working.front().start_seconds, working.back().end_seconds}};
  Step sum;
  for (auto [index, step] : steps_) {
    const double start = static_cast<double>(index) * step_seconds_ - grid_offset_seconds_;
    const double end = start + step_seconds_;
    if (seconds_within(working, start - kFitReachSeconds, end + kFitReachSeconds) <= 0) continue;
    step.keep_within(step_seconds_);
    // Start-up has work of its own, but a pause has none: the work of a step with a pause lies in its working part.
    const double seconds = seconds_within(working, start, end);
    const double active_seconds = step.kernel_seconds + step.copy_seconds + step.call_idle_seconds;
    const double weight = std::min(seconds_within(whole, start, end) / step_seconds_,
                                   trace_share(seconds, std::max(active_seconds, seconds)));
    sum.add_times(step, weight);
    for (const auto& [name, each] : step.sums) sum.sums[name].add(each, weight);
  }
  sum.keep_within(seconds_in(working));
  return sum;
}

std::optional<TraceResult> TraceMeter::result(std::span<const WorkingSpan> working) const {
  const double seconds = seconds_in(working);
  if (seconds <= 0 || (steps_.empty() && lost_records_ <= 0) || (failure_ && records_ <= 0)) return std::nullopt;
  const Step sum = sum_in(working);
  TraceResult trace{.working_seconds = seconds,
                    .kernel_ratio = trace_share(sum.kernel_seconds, seconds),
                    .copy_ratio = trace_share(sum.copy_seconds, seconds),
                    .call_idle_ratio = trace_share(sum.call_idle_seconds, seconds),
                    .launches_per_second = sum.launches / seconds,
                    .lost_records = lost_records_,
                    .timeline = timeline_of(sum),
                    .excerpt = excerpts_.nearest_the_middle_of(working)};
  if (sum.counted_kernel_seconds >= kLeastComparedKernelSeconds)
    trace.untraced_ratio = trace_share(sum.untraced_seconds, sum.counted_kernel_seconds);
  trace.complete = !failure_ && trace.untraced_ratio.value_or(0) <= kMostUntracedRatio &&
                   lost_records_ <= kMostLostRecordsRatio * (records_ + lost_records_);

  for (const auto* named : by_cost(sum.sums)) {
    const auto& [name, each] = *named;
    if (each.seconds <= 0) continue;
    const TraceEntry entry{name.text, std::max(std::round(each.count), 1.0), each.seconds,
                           trace_share(each.seconds, seconds)};
    const double gpu_ratio = trace_share(each.seconds, sum.kernel_seconds + sum.copy_seconds);
    if (name.kind == TraceKind::kKernel && trace.kernels.size() < kMostListedKernels) {
      trace.kernels.push_back({entry, {}, gpu_ratio});
      for (std::size_t i = 0; i < each.levels.size() && trace.complete; ++i) {
        if (each.levels[i].seconds >= each.fitted_seconds / 2)
          trace.kernels.back().*kKernelLevels[i] = each.levels[i].known_mean();
      }
    } else if (name.kind == TraceKind::kCopy && trace.copies.size() < kMostListedOthers) {
      const bool pageable = name.text.find(workloads::kPageableWord) != std::string::npos;
      trace.copies.push_back({entry, gpu_ratio, std::round(each.bytes), pageable});
    } else if (name.kind == TraceKind::kCall && trace.calls.size() < kMostListedOthers) {
      trace.calls.push_back({entry, kind_of_call(name.text), trace_share(each.gpu_idle_seconds, seconds)});
    }
  }
  return trace;
}

void compare_with_load(TraceResult& trace, double busy_ratio) {
  // The driver's load is coarse, and includes the start and the end of each launch.
  constexpr double kLoadErrorRatio = 0.3;
  constexpr double kLaunchSeconds = 10e-6;
  // The GPU works for some calls too: it clears the memory that cudaMalloc gives.
  const double untraced = busy_ratio - trace.kernel_ratio - trace.copy_ratio - trace.call_idle_ratio;
  if (trace.untraced_ratio || untraced <= kLoadErrorRatio + trace.launches_per_second * kLaunchSeconds) return;
  trace.untraced_ratio = trace_share(untraced, busy_ratio);
  trace.complete = false;
}

}  // namespace jetwatt
