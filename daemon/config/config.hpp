#pragma once

#include "daemon/config/quantity.hpp"
#include "daemon/config/yaml.hpp"
#include "daemon/model/settings.hpp"
#include "sensors/gpio.hpp"
#include "sensors/source.hpp"

namespace jetwatt::config {

// A command around a scheduled run.
struct Hook {
  std::vector<std::string> command;  // Empty if there is none.
  double timeout_seconds = 30;
};

struct GpioSettings {
  std::optional<sensors::LineSpec> marker;
  std::optional<sensors::LineSpec> fault;
  std::optional<sensors::LineSpec> inhibit;
  double debounce_seconds = 0.02;

  bool any() const { return marker || fault || inhibit; }
  bool operator==(const GpioSettings&) const = default;
};

// config/jetwatt.yaml explains each key.
struct Config {
  std::string file;  // Empty if none was read.
  // The file, flags and variables from which `socket` follows. It stays the same when the file's content changes.
  std::string origin;
  Endpoint listen{"127.0.0.1", 9755};
  std::string root;
  std::string state_dir;
  std::string socket;
  std::string worker;
  std::optional<bool> nvml;  // By default on, unless there is a root.
  double power_interval_seconds = 0.2;
  sensors::CarrierRails carrier;
  RunSettings run;
  Retention retention;
  RecorderSettings recorder;
  std::string inhibit_file;
  Hook before;
  Hook after;
  GpioSettings gpio;

  sensors::SourceOptions sources() const {
    return {.root = root, .nvml = nvml.value_or(root.empty()), .carrier = carrier};
  }
};

Config read_config(const Yaml& yaml);

// What the command line gave. Each wins over its environment variable, which wins over the file.
struct Overrides {
  std::optional<std::string> config;
  std::optional<std::string> root;
  std::optional<std::string> state_dir;
  std::optional<std::string> socket;
  std::optional<std::string> worker;
  std::optional<Endpoint> listen;
};

// The configuration in force, with every path absolute and every default filled in.
Config load_config(const Overrides& overrides);
// The same with the values of `config` in place of the file's, which is not read.
Config complete_config(Config config, const Overrides& overrides);

inline constexpr const char* kSystemStateDir = "/var/lib/jetwatt";
// Whether the state folder is the user's own only because they may not write to the system's.
bool is_barred_from_system_state(const Config& config);

}  // namespace jetwatt::config
