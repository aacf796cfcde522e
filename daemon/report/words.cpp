#include "daemon/report/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "daemon/analysis/run_types.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

std::string fixed(std::optional<double> value, double factor, int decimals, std::string_view unit) {
  return value ? fmt::format("{:.{}f} {}", *value * factor, decimals, unit) : "-";
}

std::string operation(workloads::Precision precision) {
  return precision == workloads::Precision::kInt8 ? "OP" : "FLOP";
}

}  // namespace

std::string describe(const BoardSummary& board) {
  std::vector<std::string> parts;
  if (const auto& title = board.module ? board.module : board.model) parts.push_back(*title);
  if (board.jetpack) parts.push_back("JetPack " + *board.jetpack);
  if (board.l4t) parts.push_back("L4T " + *board.l4t);
  if (board.power_mode) parts.push_back("mode " + *board.power_mode);
  if (board.clocks_pinned) parts.emplace_back(*board.clocks_pinned ? "clocks pinned" : "clocks dynamic");
  return text::join(parts, ", ");
}

std::string title_of(const RunResult& run) {
  return run.label ? run.plan + ", " + *run.label : run.plan;
}

std::string setting_of(const RunResult& run) {
  std::vector<std::string> parts{run.host.value_or(""), describe(run.board)};
  if (const auto ambient = run.ambient_celsius()) parts.push_back("ambient " + celsius(ambient));
  std::erase(parts, "");
  return text::join(parts, ", ");
}

std::string describe(const WorkloadResult& workload) {
  const std::string device = workload.device.label();
  if (const auto* gemm = workload.gemm()) {
    return fmt::format("{} {} {}, {} data{}", device, name(workload.precision), shape(gemm->shape), name(workload.data),
                       (gemm->layout ? ", layout " + *gemm->layout : "") +
                           (gemm->block ? fmt::format(", blocks of {}x{}", gemm->block->m, gemm->block->n) : ""));
  }
  if (std::holds_alternative<BandwidthDetails>(workload.details)) return device + " DRAM bandwidth";
  if (workload.transfer() != nullptr) return device + " transfers to and from the host";
  if (std::holds_alternative<MmaDetails>(workload.details) || workload.is_sparse()) {
    const bool slower = workload.hardware && !mma_sync_is_full_rate(workload.hardware->architecture);
    return fmt::format("{} {} {} from registers, {} data{}", device, name(workload.precision),
                       workload.is_sparse() ? "sparse mma.sp" : "mma.sync", name(workload.data),
                       slower ? " (not this GPU's full-rate instruction)" : "");
  }
  return fmt::format("{} {}, the program's own work", device, name(workload.precision));
}

std::string describe(const GapStep& step, const WorkloadResult& workload, const Conditions& conditions) {
  if (step.name == "datasheet") {
    return workload.hardware->integrated && conditions.datasheet_sms
               ? fmt::format("Datasheet, {} SMs at {}", *conditions.datasheet_sms,
                             megahertz(conditions.datasheet_hertz))
               : "Peak at the top clock";
  }
  if (step.name == "mode")
    return fmt::format("In force, {} SMs at {}", workload.hardware->sms, megahertz(workload.clock_cap_hertz));
  if (step.name == "clock") return "Counted clock, " + megahertz(workload.counted_clock_hertz);
  if (step.name == "sms") return "SMs in use";
  if (step.name == "tensor") return "Tensor cores in use";
  return step.name == "busy" ? "Time busy" : "Kernel and data supply";
}

std::string speed(const WorkloadResult& workload) {
  return workload.bytes_per_second ? scaled(workload.bytes_per_second, "B/s") : rate(workload.ops_per_second, workload);
}

std::string describe(const Budget& budget) {
  constexpr std::array kNouns{"budget", "driver limit", "in the mode's name", "current limit"};
  return fmt::format("the {} {}", watts(budget.watts), kNouns.at(static_cast<std::size_t>(budget.source)));
}

const WorkingPart* working_part(const PhaseResult& phase) {
  constexpr double kNearlyAllRatio = 0.9;
  return phase.working && phase.working->seconds < kNearlyAllRatio * phase.seconds ? &*phase.working : nullptr;
}

const std::pair<const std::string, Statistic>* hottest_zone(const PhaseResult& phase) {
  return phase.doubts.temperature ? nullptr : hottest_among(phase.temperature_celsius, &Statistic::max);
}

const PhaseResult& most_power_phase(const RunResult& run) {
  return *std::ranges::max_element(run.phases, {},
                                   [](const PhaseResult& phase) { return phase.module_power_watts.max; });
}

const PhaseResult& hottest_phase(const RunResult& run) {
  return *std::ranges::max_element(run.phases, {}, &PhaseResult::highest_celsius);
}

std::string moment_words(const RunResult& run, std::optional<double> seconds_after_start) {
  if (!seconds_after_start) return "";
  const double seconds = std::max(*seconds_after_start, 0.0);
  const bool is_dated = type_of(run.kind).work == RunType::kPastReadings &&
                        std::ranges::count(run.notes, "log_without_date", &Note::code) == 0;
  return is_dated ? " at " + started(run, seconds) : " after " + duration(seconds);
}

std::string started(const RunResult& run, double later_seconds) {
  const bool is_recording = run.kind == RunKind::kRecording;
  return (is_recording ? local_timestamp : timestamp)(run.start_timestamp_seconds + later_seconds);
}

std::optional<std::string> rate_of_phase(const PhaseResult& phase) {
  if (const auto item = phase.main_item())
    return items_a_second(phase.counts.at(*item).per_second) + ' ' + *item + "/s";
  if (phase.workloads.empty()) return std::nullopt;
  const WorkloadResult& load = phase.workloads.front();
  return load.ops_per_second || load.bytes_per_second ? std::optional(speed(load)) : std::nullopt;
}

std::string limiter_words(std::string_view limiter_name) {
  constexpr std::pair<std::string_view, const char*> kSpellings[] = {{"over_current", "over-current"},
                                                                     {"under_voltage", "under-voltage"},
                                                                     {"cuda_cores", "CUDA cores"},
                                                                     {"gpu_unused", "GPU unused"}};
  for (const auto& [spelt, words] : kSpellings) {
    if (spelt == limiter_name) return words;
  }
  return spaced(std::string(limiter_name));
}

std::string limiter_words(Limiter limiter) {
  return limiter_words(name(limiter));
}

std::string throttled_by(const std::map<std::string, double>& causes) {
  std::vector<std::string> parts;
  parts.reserve(causes.size());
  for (const auto& [cause, seconds] : causes)
    parts.push_back(causes.size() > 1 ? cause + " for " + duration(seconds) : cause);
  return parts.empty() ? "" : "by " + text::join(parts, " and ");
}

std::string final_celsius_words(const ThermalResult& thermal) {
  if (!thermal.final_low_celsius || !thermal.final_high_celsius) return celsius(thermal.final_celsius);
  return fmt::format("{:.1f} to {}", *thermal.final_low_celsius, celsius(thermal.final_high_celsius));
}

std::string rate_lost_words(double sag_ratio) {
  return fmt::format("{:.1f} %", sag_ratio > 0 ? sag_ratio * 100 : 0.0);
}

std::string baseline_words(const BaselineResult& baseline) {
  return baseline.file.value_or(fmt::format("run {}", baseline.id));
}

std::string payload_size(std::int64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB"};
  std::size_t unit = 0;
  for (; unit + 1 < kUnits.size() && bytes >= 1024 && bytes % 1024 == 0; ++unit) bytes /= 1024;
  return fmt::format("{} {}", bytes, kUnits[unit]);
}

std::string spaced(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

std::string describe(const Cliff& cliff) {
  return fmt::format("{}, {} memory, falls from {} at {} to {} at {}", spaced(cliff.direction), cliff.memory,
                     scaled(cliff.from_bytes_per_second, "B/s"), payload_size(cliff.from_bytes),
                     scaled(cliff.to_bytes_per_second, "B/s"), payload_size(cliff.to_bytes));
}

std::string scaled(std::optional<double> value, std::string_view unit) {
  return value ? text::prefixed(*value, unit) : "-";
}

std::string figure(std::optional<double> value, double unit) {
  if (!value) return "-";
  const double shown = *value / unit;
  return fmt::format("{:.{}f}", shown, shown >= 99.95 ? 0 : shown >= 9.995 ? 1 : shown >= 0.9995 ? 2 : 3);
}

std::string signed_figure(double value, double unit) {
  return value == 0 ? "0" : value < 0 ? "-" + figure(-value, unit) : figure(value, unit);
}

std::string rate(std::optional<double> ops_per_second, workloads::Precision precision) {
  return scaled(ops_per_second, operation(precision) + "/s");
}

std::string efficiency(std::optional<double> ops_per_joule, workloads::Precision precision) {
  return scaled(ops_per_joule, operation(precision) + "/J");
}

std::string rate(std::optional<double> ops_per_second, const WorkloadResult& workload) {
  return rate(ops_per_second, workload.precision) + (ops_per_second && workload.is_sparse() ? " sparse" : "");
}

std::string efficiency(std::optional<double> ops_per_joule, const WorkloadResult& workload) {
  return efficiency(ops_per_joule, workload.precision) + (ops_per_joule && workload.is_sparse() ? " sparse" : "");
}

std::string items_a_second(std::optional<double> value) {
  return value && *value < 1 ? fmt::format("{:.3g}", *value) : std::string(text::trim(scaled(value, "")));
}

std::string watts(std::optional<double> value) {
  return fixed(value, 1, value.value_or(0) >= 99.95 ? 0 : 1, "W");
}

std::string celsius(std::optional<double> value) {
  return fixed(value, 1, 1, "°C");
}

std::string megahertz(std::optional<double> hertz) {
  return fixed(hertz, 1e-6, 0, "MHz");
}

std::string percent(std::optional<double> ratio) {
  return fixed(ratio, 100, 0, "%");
}

std::string fine_duration(std::optional<double> seconds) {
  constexpr double kLongestInSeconds = 120;
  return seconds >= kLongestInSeconds ? duration(*seconds) : scaled(seconds, "s");
}

std::string duration(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

std::string calendar_words(const char* format, double seconds) {
  const auto whole = static_cast<std::time_t>(seconds);
  std::tm fields{};
  std::array<char, 64> words{};
  if (gmtime_r(&whole, &fields) != nullptr) std::strftime(words.data(), words.size(), format, &fields);
  return words.data();
}

std::string timestamp(double unix_seconds) {
  return calendar_words("%F %T UTC", unix_seconds);
}

TimeZone local_time_zone(double unix_seconds) {
  const auto whole = static_cast<std::time_t>(unix_seconds);
  std::tm local{};
  localtime_r(&whole, &local);
  const auto ahead = static_cast<double>(local.tm_gmtoff);
  return {ahead, ahead == 0 ? "UTC" : calendar_words(ahead < 0 ? "-%H%M" : "+%H%M", std::abs(ahead))};
}

std::string local_timestamp(double unix_seconds) {
  const TimeZone zone = local_time_zone(unix_seconds);
  return calendar_words("%F %T ", unix_seconds + zone.seconds_ahead_of_utc) + zone.name;
}

std::string shape(const workloads::Shape& shape) {
  if (shape.m == shape.n && shape.n == shape.k) return fmt::format("{}^3", shape.m);
  return fmt::format("{}x{}x{}", shape.m, shape.n, shape.k);
}

namespace {

std::string design_amount(const DesignFigureType& type, double value) {
  return type.format == nullptr ? duration(value) : fmt::format(fmt::runtime(type.format), value / type.unit);
}

}  // namespace

std::string DesignFigureType::words(const DesignFigure& figure) const {
  if (!figure.value) return figure.certainty == Certainty::kNever ? "never" : "unknown";
  const std::string amount = design_amount(*this, *figure.value);
  if (figure.certainty == Certainty::kAtLeast) return "over " + amount;
  if (figure.certainty == Certainty::kAtMost) return "under " + amount;
  return figure.certainty == Certainty::kProjected ? amount + ", projected" : amount;
}

std::string DesignFigureType::change(double difference) const {
  const std::string size = design_amount(*this, std::abs(difference));
  return size == design_amount(*this, 0) ? "none" : (difference < 0 ? "-" : "+") + size;
}

}  // namespace jetwatt::report
