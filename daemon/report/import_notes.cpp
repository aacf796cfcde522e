#include "daemon/report/import_notes.hpp"

#include <fmt/core.h>

#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

// "GPU load averaged 62 % (highest 99 %), and its clock 1005 MHz (306 to 1020 MHz)". Empty if neither is known.
std::string load_and_clock(std::string_view engine, const Level& load, const Level& clock) {
  const auto loaded =
      fmt::format("{} load averaged {:.0f} % (highest {:.0f} %)", engine, 100 * load.mean, 100 * load.max);
  const auto range = clock.rise() > 0 ? fmt::format(" ({:.0f} to {:.0f} MHz)", clock.min / 1e6, clock.max / 1e6) : "";
  const auto clocked = fmt::format("{:.0f} MHz{}", clock.mean / 1e6, range);
  if (load && clock) return fmt::format("{}, and its clock {}", loaded, clocked);
  if (clock) return fmt::format("the {} clock averaged {}; the log does not give its load", engine, clocked);
  return load ? loaded + "; the log does not give its clock" : "";
}

double celsius_to_throttle(const sensors::Zone& zone) {
  return zone.throttle_celsius.value_or(0) - zone.celsius;
}

}  // namespace

void ImportNotes::add_zones(const std::vector<sensors::Zone>& zones, double start_seconds, double seconds) {
  bool above = false;
  for (const auto& zone : zones) {
    if (!zone.throttle_celsius) continue;
    above = above || celsius_to_throttle(zone) <= 0;
    if (!reached_seconds_ && (!nearest_ || celsius_to_throttle(zone) < celsius_to_throttle(*nearest_))) nearest_ = zone;
  }
  if (!above) return;
  if (!reached_seconds_) reached_seconds_ = start_seconds;
  seconds_above_ += seconds;
}

std::string ImportNotes::throttle_note() const {
  if (!nearest_)
    return "the throttle point of this log's module is not known, so the temperatures are not compared with it";
  const double point = nearest_->throttle_celsius.value_or(0);
  if (!reached_seconds_) {
    return fmt::format("no zone reached the module's default throttle point: {} came nearest, at {:.1f} of {:g} °C",
                       nearest_->name, nearest_->celsius, point);
  }
  return fmt::format(
      "zone {} reached the module's default throttle point of {:g} °C after {}, and the module was at or above it for "
      "{} in all",
      nearest_->name, point, duration(*reached_seconds_), duration(seconds_above_));
}

std::vector<Note> ImportNotes::notes(const Sample& whole) const {
  std::string cpu = load_and_clock("CPU", whole.cpu_load_ratio, whole.cpu_hertz);
  if (whole.busiest_core_ratio)
    cpu += fmt::format("; the busiest core averaged {:.0f} %", 100 * whole.busiest_core_ratio.mean);
  std::vector<Note> all{Note("gpu_use", load_and_clock("GPU", whole.gpu_load_ratio, whole.gpu_hertz)),
                        Note("cpu_use", cpu),
                        Note("emc_use", load_and_clock("EMC", whole.emc_load_ratio, whole.emc_hertz)),
                        Note("throttle_point", whole.zone_celsius.empty() ? "" : throttle_note())};
  std::erase_if(all, [](const Note& note) { return note.text.empty(); });
  return all;
}

}  // namespace jetwatt::report
