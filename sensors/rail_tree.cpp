#include "sensors/rail_tree.hpp"

#include <fmt/core.h>

#include "text/strings.hpp"

namespace jetwatt::sensors {
namespace {

std::optional<double> total_watts(const Power& power, const std::vector<std::string>& names) {
  if (names.empty()) return std::nullopt;
  double watts = 0;
  for (const auto& name : names) {
    const Rail* rail = find_named(power.rails, name);
    if (rail == nullptr || !rail->watts) return std::nullopt;
    watts += *rail->watts;
  }
  return watts;
}

std::optional<double> unmetered_watts(const RailTree& tree, const Power& power) {
  std::vector<std::string> children;
  for (const auto& [child, parent] : tree.parent_of) {
    if (parent == power.input_rail) children.push_back(child);
  }
  const auto metered = total_watts(power, children);
  // Rails are read one after another, so across a load step the parts can exceed the whole.
  if (!power.module_watts || !metered || *metered > *power.module_watts) return std::nullopt;
  return *power.module_watts - *metered;
}

std::optional<double> current_limit_watts(const Power& power) {
  const Rail* input = find_named(power.rails, power.input_rail);
  if (input == nullptr || !input->volts) return std::nullopt;
  for (const auto& limit : power.limits) {
    if (limit.rail == input->name && limit.average_amperes) return *limit.average_amperes * *input->volts;
  }
  return std::nullopt;
}

bool lies_inside(const RailTree& tree, const std::string& inner, const std::string& outer) {
  for (auto up = tree.parent_of.find(inner); up != tree.parent_of.end(); up = tree.parent_of.find(up->second)) {
    if (up->second == outer) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> RailTree::rail_names() const {
  std::vector<std::string> names = module_rails;
  for (const auto& [child, parent] : parent_of) names.push_back(child);
  return names;
}

void apply_rail_tree(const RailTree& tree, Power& power) {
  for (Rail& rail : power.rails) {
    const auto found = tree.parent_of.find(rail.name);
    rail.parent =
        found != tree.parent_of.end() && find_named(power.rails, found->second) != nullptr ? found->second : "";
  }
  power.module_rails = tree.module_rails;
  power.input_rail = tree.module_rails.size() == 1 ? tree.module_rails.front() : "";
  power.module_watts = total_watts(power, tree.module_rails);
  power.unmetered_watts = unmetered_watts(tree, power);
  power.current_limit_watts = current_limit_watts(power);
}

Problem carrier_problem(const std::string& reason) {
  return {"carrier, in the configuration", text::printable(reason)};
}

void rename_rail(RailTree& tree, const std::string& from, const std::string& to) {
  // A rail that is given a name from the tree, as on a board without labels, also takes that place in the tree.
  if (contains(tree.rail_names(), to)) return;
  std::replace(tree.module_rails.begin(), tree.module_rails.end(), from, to);
  std::replace(tree.summed_limit_rails.begin(), tree.summed_limit_rails.end(), from, to);
  std::map<std::string, std::string> parent_of;
  for (const auto& [child, parent] : tree.parent_of)
    parent_of[child == from ? to : child] = parent == from ? to : parent;
  tree.parent_of = std::move(parent_of);
}

void extend_rail_tree(RailTree& tree, const CarrierRails& carrier, const std::vector<std::string>& rails,
                      Problems& problems) {
  const auto check_name = [&](const std::string& name) {
    if (rails.empty() || contains(rails, name)) return;
    problems.push_back(
        carrier_problem(fmt::format("no rail is called {}; the rails are {}", name, text::join(rails, ", "))));
  };
  for (const auto& [child, parent] : carrier.parent_of) {
    check_name(child);
    check_name(parent);
    if (child == parent || lies_inside(tree, parent, child)) {
      problems.push_back(carrier_problem(fmt::format("{} cannot lie inside {}, which is part of it", child, parent)));
    } else {
      tree.parent_of[child] = parent;
    }
  }
  for (const auto& name : carrier.module_rails) check_name(name);
  const auto parts = carrier.module_rails.empty() ? tree.module_rails : carrier.module_rails;
  tree.module_rails.clear();
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    const auto contains_it = [&](const std::string& other) { return lies_inside(tree, *part, other); };
    if (std::find(parts.begin(), part, *part) != part || std::any_of(parts.begin(), parts.end(), contains_it)) {
      problems.push_back(
          carrier_problem(fmt::format("{} is already part of the module's power, so it is not added", *part)));
    } else {
      tree.module_rails.push_back(*part);
    }
  }
}

}  // namespace jetwatt::sensors
