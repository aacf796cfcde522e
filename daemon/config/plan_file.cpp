#include "daemon/config/plan_file.hpp"

#include <fmt/format.h>

#include "daemon/config/check_text.hpp"
#include "daemon/config/quantity.hpp"

namespace jetwatt::config {
namespace {

using workloads::Load;

enum class PhaseType { kLoad, kIdle, kHold, kRamp, kSteps, kCool };

Names<PhaseType> names_of(PhaseType) {
  using enum PhaseType;
  return {"type of phase",
          {{kLoad, "load"},
           {kIdle, "idle"},
           {kHold, "hold"},
           {kRamp, "ramp"},
           {kSteps, "steps"},
           {kCool, "cool"},
           {kCool, "cool down"},
           {kCool, "cooldown"}}};
}

// One entry makes a load for each GPU that it names.
void read_load(const Yaml& yaml, std::vector<Load>& loads) {
  Load load = default_load(workloads::Device::kCuda);
  std::vector<int> gpus;
  yaml.read({
      {"device", [&](const Yaml& value) { load = default_load(value.as(parse<workloads::Device>)); }},
      key("kind", load.kind, parse<workloads::LoadKind>),
      key("precision", load.precision, parse<workloads::Precision>),
      key("data", load.data, parse<workloads::Data>),
      key("tune", load.tune, parse<workloads::Tune>),
      {"size", [&](const Yaml& value) { value.as(parse_size).apply_to(load); }},
      {"gpu",
       [&](const Yaml& value) {
         for (const auto& item : value.items()) {
           for (const int gpu : item.as(parse_gpus)) gpus.push_back(gpu);
         }
       }},
  });
  if (gpus.empty()) gpus.push_back(0);
  if (loads.size() + gpus.size() > kMostLoads) yaml.refuse(fmt::format("more than the limit of {} loads", kMostLoads));
  for (const int gpu : gpus) loads.emplace_back(load).gpu = gpu;
}

Yaml::Key loads_key(std::vector<Load>& loads) {
  return {"load", [&loads](const Yaml& value) {
            loads.clear();
            for (const auto& item : value.items()) read_load(item, loads);
          }};
}

class PlanReader {
 public:
  Plan read(const Yaml& yaml, const std::string& default_name) && {
    plan_.name = default_name;
    std::string description;
    yaml.read({
        key("name", plan_.name, as_word),
        key("description", description, as_text),
        key("scheduled", plan_.scheduled, parse_switch),
        key("budget", plan_.budget_watts, parse_watts),
        key("ambient", plan_.ambient_celsius, parse_ambient),
        loads_key(usual_loads_),
        {"phases", [this](const Yaml& value) { read_phases(value, ""); }},
        {"checks", [this](const Yaml& value) { read_checks(value, 0); }},
    });
    yaml.as_whole([this] { validate(plan_); });
    return std::move(plan_);
  }

 private:
  void read_phases(const Yaml& list, const std::string& suffix) {
    for (const auto& item : list.items()) item.has("phases") ? read_group(item, suffix) : read_phase(item, suffix);
  }

  // The checks cover the phases from `first_phase` to the last that has been read.
  void read_checks(const Yaml& yaml, std::size_t first_phase) {
    std::vector<std::string> titles;
    for (const CheckKind kind : all_of<CheckKind>()) titles.push_back(name(kind));
    // The names of counters and timers are the user's own.
    for (const auto& typed : yaml.keys()) {
      if (typed.find('.') != std::string::npos) titles.push_back(typed);
      if (titles.size() > kMostChecks) yaml.refuse(fmt::format("more than the limit of {} checks", kMostChecks));
    }
    std::vector<Yaml::Key> keys;
    for (const auto& title : titles) {
      // Elsewhere an empty value is the default. Here it would drop the check, and the run could pass.
      if (yaml.has(title) && !yaml.find(title))
        yaml.refuse(fmt::format("{} has no limit: give one, or remove the line", text::printable(title)));
      keys.push_back({title, [=, this](const Yaml& value) {
                        Check check = value.as([&](std::string_view limit) { return parse_check(title, limit); });
                        check.first_phase = first_phase;
                        check.end_phase = plan_.phases.size();
                        plan_.checks.push_back(check);
                      }});
    }
    yaml.read(keys);
  }

  void read_group(const Yaml& yaml, const std::string& suffix) {
    const std::size_t first = plan_.phases.size();
    std::int64_t repeats = 1;
    const auto read_rounds = [&](const Yaml& phases) {
      if (phases.items().empty()) phases.refuse("there is no phase to repeat");
      for (std::int64_t round = 1; round <= repeats; ++round)
        read_phases(phases, repeats > 1 ? fmt::format("{} #{}", suffix, round) : suffix);
    };
    yaml.read({key("repeat", repeats, [](std::string_view typed) { return parse_count(typed, 1, kMostPhases); }),
               {"phases", read_rounds},
               {"checks", [&](const Yaml& value) { read_checks(value, first); }}});
    if (plan_.phases.size() == first) yaml.refuse("there is no phase to repeat");
  }

  struct Ramp {
    std::optional<Hold> from;
    std::optional<Hold> to;
    std::int64_t steps = 5;
  };

  void read_phase(const Yaml& yaml, const std::string& suffix) {
    const std::size_t first = plan_.phases.size();
    PhaseType type = yaml.has("hold") ? PhaseType::kHold : PhaseType::kLoad;
    if (const auto typed = yaml.find("type")) type = typed->as(parse<PhaseType>);
    PhasePlan phase{.name = name(type)};
    Ramp ramp;
    std::optional<Yaml> checks;
    auto keys = keys_of(type, phase, ramp);
    keys.insert(keys.end(), {{"type", [](const Yaml&) {}},
                             key("name", phase.name, as_word),
                             key("duration", phase.seconds, parse_seconds),
                             key("settle", phase.settle_seconds, parse_seconds),
                             {"checks", [&](const Yaml& value) { checks = value; }}});
    yaml.read(keys);
    if (!yaml.find("duration"))
      yaml.refuse("a phase needs a duration, like 90s; with `until` or `cool` it is the longest");
    if (type == PhaseType::kHold && !phase.hold) yaml.refuse("this phase needs `hold`, like 15W or 80%");
    phase.name += suffix;
    if (type == PhaseType::kRamp) {
      add_ramp(yaml, phase, ramp);
    } else {
      add(yaml, phase);
    }
    if (checks) read_checks(*checks, first);
  }

  // Sets the type's defaults, and returns the keys that are its own.
  std::vector<Yaml::Key> keys_of(PhaseType type, PhasePlan& phase, Ramp& ramp) const {
    const auto until = key("until", phase.until, parse<Until>);
    if (type == PhaseType::kIdle) return {until};
    if (type == PhaseType::kCool) {
      phase.until = Until::kCool;
      return {key("below", phase.cool_celsius, parse_zone_celsius)};
    }
    phase.loads = usual_loads_;
    if (type == PhaseType::kSteps) {
      phase.square_seconds = 10;
      return {loads_key(phase.loads), key("period", phase.square_seconds, parse_seconds)};
    }
    if (type == PhaseType::kRamp) {
      return {loads_key(phase.loads), key("from", ramp.from, parse_hold), key("to", ramp.to, parse_hold),
              key("steps", ramp.steps, [](std::string_view typed) { return parse_count(typed, 2, 100); })};
    }
    return {loads_key(phase.loads), key("hold", phase.hold, parse_hold), until};
  }

  void add_ramp(const Yaml& yaml, const PhasePlan& whole, const Ramp& ramp) {
    if (!ramp.from || !ramp.to || ramp.from->of_budget != ramp.to->of_budget) {
      yaml.refuse("a ramp needs `from` and `to`, both in watts or both in percent");
    }
    const auto steps = static_cast<double>(ramp.steps);
    for (std::int64_t i = 0; i < ramp.steps; ++i) {
      PhasePlan step = whole;
      step.name = fmt::format("{} {}/{}", whole.name, i + 1, ramp.steps);
      step.seconds /= steps;
      step.hold = {ramp.from->value + (ramp.to->value - ramp.from->value) * static_cast<double>(i) / (steps - 1),
                   ramp.from->of_budget};
      add(yaml, step);
    }
  }

  void add(const Yaml& yaml, const PhasePlan& phase) {
    if (plan_.phases.size() == kMostPhases)
      yaml.refuse(fmt::format("more than the limit of {} phases, with repeats", kMostPhases));
    yaml.as_whole([&] { validate(phase); });
    plan_.phases.push_back(phase);
  }

  Plan plan_;
  std::vector<Load> usual_loads_{default_load(workloads::Device::kCuda)};
};

}  // namespace

Plan read_plan(const Yaml& yaml, const std::string& default_name) {
  return PlanReader().read(yaml, default_name);
}

}  // namespace jetwatt::config
