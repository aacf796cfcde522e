#include "sensors/sources/sources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sensors/board_table.hpp"
#include "sensors/rail_tree.hpp"
#include "sensors/sources/rails/monitor.hpp"
#include "sensors/sysfs/pacing.hpp"
#include "text/strings.hpp"

namespace jetwatt::sensors {
namespace {

using Monitors = std::vector<std::unique_ptr<Monitor>>;

std::vector<std::string> channel_names(const Monitors& monitors) {
  std::vector<std::string> names;
  for (const auto& monitor : monitors) {
    for (const auto& channel : monitor->labels) names.push_back(channel.name);
  }
  return names;
}

// Moves the module's own monitors to the front, and counts them.
std::size_t put_own_first(const Module& module, Monitors& monitors) {
  const auto is_own = [&](const auto& monitor) { return contains(module.monitors, monitor->address); };
  const auto others = std::stable_partition(monitors.begin(), monitors.end(), is_own);
  if (others != monitors.begin()) return static_cast<std::size_t>(others - monitors.begin());
  // A custom device tree can renumber the I2C buses. The monitors then count as the module's only if they have
  // all of its labels.
  const auto labels = channel_names(monitors);
  const auto rails = module.tree.rail_names();
  const bool whole = std::all_of(rails.begin(), rails.end(), [&](const auto& name) { return contains(labels, name); });
  return whole ? monitors.size() : 0;
}

// A channel without a label is named by its place, "1-0040.2". A label that is taken becomes "LABEL@1-0040.2".
// A carrier's rail never gets a `reserved` name, even while the module's own monitor is missing.
void name_channels(Monitors& monitors, std::size_t own, const std::vector<std::string>& reserved) {
  std::set<std::string> taken;
  for (std::size_t index = 0; index < monitors.size(); ++index) {
    if (index == own) taken.insert(reserved.begin(), reserved.end());
    for (auto& channel : monitors[index]->labels) {
      const std::string place = fmt::format("{}.{}", monitors[index]->address, channel.channel);
      if (channel.name.empty()) channel.name = place;
      while (!taken.insert(channel.name).second) channel.name += "@" + place;
    }
  }
}

// The user's names replace those that name_channels gave, in the tree too.
void rename_channels(Monitors& monitors, const CarrierRails& carrier, RailTree& tree, Problems& problems) {
  for (const auto& [place, name] : carrier.names) {
    std::string* current = nullptr;
    for (const auto& monitor : monitors) {
      for (auto& label : monitor->labels) {
        if (fmt::format("{}:{}", monitor->address, label.channel) == place) current = &label.name;
      }
    }
    const std::string wanted = text::printable(name);
    if (current == nullptr) {
      problems.push_back(carrier_problem(fmt::format("no channel in use is at {}; write a place as 1-0041:2", place)));
    } else if (*current != wanted && (wanted.empty() || contains(channel_names(monitors), wanted))) {
      problems.push_back(
          carrier_problem(fmt::format("{} cannot be called \"{}\"; choose a name that is free", place, name)));
    } else {
      rename_rail(tree, *current, wanted);
      *current = wanted;
    }
  }
}

class RailsSource final : public Source {
 public:
  RailsSource(BoardFiles files, CarrierRails carrier) : files_(std::move(files)), carrier_(std::move(carrier)) {}

  bool read(Instant now, Readings& readings) override {
    if (search_.due(now)) find_monitors();
    if (settings_.due(now, kSoon)) read_settings();

    Power power = settings_read_;
    power.rails.reserve(3 * monitors_.size());
    readings.problems = search_.problems;
    for (const auto& monitor : monitors_) monitor->read_rails(power.rails, readings.problems);
    search_.failing = !readings.problems.empty();
    if (!search_.failing && (power.rails.empty() || own_monitors_ == 0)) {
      readings.problems.push_back({kHwmonClass, kNoMonitor, !jetson_});
      search_.failing = jetson_;
    }
    append(readings.problems, carrier_problems_);
    append(readings.problems, settings_.problems);
    if (power.rails.empty()) return false;

    apply_rail_tree(tree_, power);
    const bool up = std::any_of(power.rails.begin(), power.rails.end(),
                                [](const Rail& rail) { return rail.volts || rail.amperes || rail.watts; });
    readings.power = std::move(power);
    return up;
  }

 private:
  static constexpr const char* kNoMonitor =
      "no INA3221 power monitor of the module's with a channel in use; on a Jetson, load its driver with `sudo "
      "modprobe ina3221`";

  void find_monitors() {
    monitors_.clear();
    for (const auto& device : find_hwmon(files_, search_.entries(), "ina3221", search_.problems)) {
      monitors_.push_back(make_ina3221(files_, device, search_.problems));
    }
    Problems same_again;
    for (const char* chip : {"ina238", "ina219", "ina220", "ina226", "ina230", "ina231"}) {
      for (const auto& device : find_hwmon(files_, search_.entries(), chip, same_again)) {
        monitors_.push_back(make_ina2xx(files_, device, search_.problems));
      }
    }
    jetson_ = is_jetson(files_);
    Problems reported_by_identity;
    const Module* known = find_module(device_tree_property(files_, "compatible", reported_by_identity));
    own_monitors_ = known != nullptr ? put_own_first(*known, monitors_) : monitors_.size();
    name_channels(monitors_, own_monitors_, known != nullptr ? known->tree.rail_names() : std::vector<std::string>{});
    tree_ = known != nullptr ? known->tree : find_rail_tree(channel_names(monitors_));
    carrier_problems_.clear();
    rename_channels(monitors_, carrier_, tree_, carrier_problems_);
    extend_rail_tree(tree_, carrier_, channel_names(monitors_), carrier_problems_);
    settings_.timer.expire();
  }

  void read_settings() {
    settings_read_ = {};
    double& lag_seconds = settings_read_.lag_seconds;
    for (std::size_t index = 0; index < monitors_.size(); ++index) {
      Monitor& monitor = *monitors_[index];
      monitor.read_limits(tree_.summed_limit_rails, settings_read_, settings_.problems);
      if (index >= own_monitors_) continue;
      lag_seconds = std::max(lag_seconds, monitor.read_lag_seconds(settings_.problems).value_or(kJetsonLagSeconds));
    }
  }

  BoardFiles files_;
  CarrierRails carrier_;
  DeviceSearch search_{files_, kHwmonClass};
  Monitors monitors_;
  std::size_t own_monitors_ = 0;
  bool jetson_ = false;
  RailTree tree_;
  Problems carrier_problems_;

  SlowRead settings_;
  Power settings_read_;  // Only the limits and the lag.
};

}  // namespace

std::unique_ptr<Source> make_rails_source(BoardFiles files, CarrierRails carrier) {
  return std::make_unique<RailsSource>(std::move(files), std::move(carrier));
}

}  // namespace jetwatt::sensors
