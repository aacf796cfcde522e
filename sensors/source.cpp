#include "sensors/source.hpp"

#include "sensors/sources/sources.hpp"

namespace jetwatt::sensors {

std::vector<SourceSpec> file_sources(const SourceOptions& options, const std::shared_ptr<ReadLog>& log) {
  const auto under_root = [&](const std::function<std::unique_ptr<Source>(BoardFiles)>& make) {
    return [make, log, root = options.root](std::shared_ptr<ReadWatch> watch) {
      return make({root, std::move(watch), log});
    };
  };
  const auto make_rails = [carrier = options.carrier](BoardFiles files) {
    return make_rails_source(std::move(files), carrier);
  };
  return {
      {"identity", Cadence::kState, under_root(make_identity_source)},
      {"rails", Cadence::kPower, under_root(make_rails)},
      {"thermal", Cadence::kThermal, under_root(make_thermal_source)},
      {"clocks", Cadence::kState, under_root(make_clocks_source)},
      {"mode", Cadence::kState, under_root(make_mode_source)},
      {"overcurrent", Cadence::kState, under_root(make_overcurrent_source)},
      {"cooling", Cadence::kState, under_root(make_cooling_source)},
      {"engines", Cadence::kState, under_root(make_engines_source)},
      {"activity", Cadence::kState, under_root(make_activity_source)},
  };
}

std::vector<SourceSpec> all_sources(const SourceOptions& options) {
  std::vector<SourceSpec> sources = file_sources(options);
  if (options.nvml) {
    const auto make = [options](std::shared_ptr<ReadWatch> watch) {
      return make_nvml_source({options.root, std::move(watch)}, options.nvml_library);
    };
    sources.push_back({"nvml", Cadence::kPower, make, std::chrono::seconds(15)});  // Its first call wakes every GPU.
  }
  return sources;
}

}  // namespace jetwatt::sensors
