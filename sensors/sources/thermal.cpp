#include "sensors/sources/sources.hpp"

#include <fmt/core.h>

#include <set>

#include "sensors/sysfs/attribute.hpp"
#include "sensors/sysfs/pacing.hpp"
#include "text/strings.hpp"

namespace jetwatt::sensors {
namespace {

// It is fixed at 50 or 100 C.
constexpr std::string_view kPlaceholderZone = "pmic-die";

std::string zone_name(std::string_view type) {
  std::string name = text::printable(text::lower(type));
  for (const std::string_view suffix : {"-thermal", "_thermal", "-therm", "_therm", "_tegra"}) {
    if (name.size() > suffix.size() && name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

struct ThermalZone {
  Zone values;
  Attribute temp;
  std::vector<Attribute> passive_trips;
  std::vector<Attribute> critical_trips;
};

// Of a zone that gave no number. The CV engines are off on most boards, so their zones need not say why.
bool is_powered_down(const ThermalZone& zone) {
  const int error = zone.temp.error();
  return error == EAGAIN || error == ENODATA || (zone.values.name.starts_with("cv") && (error == 0 || error == EINVAL));
}

// In rising order. A trip that is not in use reads 0 or less.
std::set<double> read_trips(std::vector<Attribute>& trips, Problems& problems) {
  std::set<double> values;
  for (Attribute& trip : trips) {
    const auto celsius = trip.number(problems, 1e3);
    if (celsius && *celsius > 0) values.insert(*celsius);
  }
  return values;
}

class ThermalSource final : public Source {
 public:
  explicit ThermalSource(BoardFiles files) : files_(std::move(files)) {}

  bool read(Instant now, Readings& readings) override {
    if (search_.due(now)) find_zones();
    if (trips_.due(now, kSoon)) refresh_trips();

    readings.problems = search_.problems;
    append(readings.problems, trips_.problems);
    // A zone that is merely powered down is no reason to search: some stay so for ever.
    search_.failing = !search_.problems.empty();
    for (ThermalZone& zone : zones_) {
      const auto celsius = zone.temp.number(readings.problems, 1e3);
      search_.failing = search_.failing || zone.temp.gone();
      if (!celsius) {
        readings.problems.back().normal = is_powered_down(zone);
        continue;
      }
      if (*celsius < kColdestRealCelsius) {
        readings.problems.push_back(
            {zone.temp.path(), "the sensor is powered down, which is normal for an idle or absent engine", true});
        continue;
      }
      readings.zones.emplace_back(zone.values).celsius = *celsius;
    }
    if (zones_.empty() && readings.problems.empty()) {
      readings.problems.push_back({search_.folder(), "no thermal zone; " + files_.mount_advice("/sys"), !jetson_});
    }
    return !readings.zones.empty();
  }

 private:
  void find_zones() {
    zones_.clear();
    jetson_ = is_jetson(files_);
    std::set<std::string> taken;
    for (const auto& entry : search_.entries()) {
      if (!entry.starts_with("thermal_zone")) continue;
      const std::string folder = search_.folder() + "/" + entry;
      const std::string base = zone_name(files_.text_if_present(folder + "/type", search_.problems).value_or(""));
      if (base.empty() || base == kPlaceholderZone) continue;
      std::string name = base;
      for (int copy = 2; !taken.insert(name).second; ++copy) name = fmt::format("{}_{}", base, copy);
      zones_.push_back({.values = {.name = name}, .temp = {files_, folder + "/temp"}});
      find_trips(folder, zones_.back());
    }
    trips_.timer.expire();
  }

  void find_trips(const std::string& folder, ThermalZone& zone) {
    for (int number = 0;; ++number) {
      const std::string prefix = fmt::format("{}/trip_point_{}_", folder, number);
      const auto type = files_.text_if_present(prefix + "type", search_.problems);
      if (!type) return;
      if (type == "passive") zone.passive_trips.emplace_back(files_, prefix + "temp");
      if (type == "critical") zone.critical_trips.emplace_back(files_, prefix + "temp");
    }
  }

  void refresh_trips() {
    for (ThermalZone& zone : zones_) {
      // JetPack 6 has a passive trip at 70 C that only raises a hot-surface notice. The highest one throttles, so
      // with one of them unread the answer is unknown.
      const std::size_t earlier = trips_.problems.size();
      const auto passive = read_trips(zone.passive_trips, trips_.problems);
      const bool known = !passive.empty() && trips_.problems.size() == earlier;
      zone.values.throttle_celsius = known ? std::optional(*passive.rbegin()) : std::nullopt;
      const auto critical = read_trips(zone.critical_trips, trips_.problems);
      zone.values.critical_celsius = critical.empty() ? std::nullopt : std::optional(*critical.begin());
    }
  }

  BoardFiles files_;
  DeviceSearch search_{files_, "/sys/class/thermal"};
  bool jetson_ = false;
  std::vector<ThermalZone> zones_;
  SlowRead trips_;
};

}  // namespace

std::unique_ptr<Source> make_thermal_source(BoardFiles files) {
  return std::make_unique<ThermalSource>(std::move(files));
}

}  // namespace jetwatt::sensors
