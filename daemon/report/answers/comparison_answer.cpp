// Which of two runs is the better one, and whether that can be believed.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/analysis/judge/failed_command.hpp"
#include "daemon/report/answers/run_answer.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

// Two runs of one design differ by less than these.
constexpr double kSameCoolingRatio = 1.05;
constexpr double kSameSupplyRatio = 1.2;
constexpr double kSameWorkRatio = 1.02;

struct Contest {
  std::array<const RunResult*, 2> runs;
  const Comparison& comparison;
  const RunNames& names;

  const DesignFigures& design(std::size_t side) const {
    return side == 0 ? comparison.first_design : comparison.second_design;
  }
  std::string words(std::size_t side, DesignFigure DesignFigures::*member) const {
    return std::ranges::find(kDesignFigureTypes, member, &DesignFigureType::member)->words(design(side).*member);
  }
  // The side whose figure is surely the lower one. The other's may be only a lower bound.
  std::optional<std::size_t> lower(DesignFigure DesignFigures::*member, double least_ratio) const {
    for (const std::size_t side : {0U, 1U}) {
      const DesignFigure& own = design(side).*member;
      const DesignFigure& other = design(1 - side).*member;
      const bool other_is_no_less = other.is_exact() || other.certainty == Certainty::kAtLeast;
      if (own.is_exact() && other_is_no_less && *own.value * least_ratio < other.value) return side;
    }
    return std::nullopt;
  }
};

// The rise for each watt decides, since it holds at any power and ambient.
std::optional<std::string> better_cooling(const Contest& contest) {
  constexpr auto kPerWatt = &DesignFigures::celsius_per_watt;
  constexpr auto kAmbient = &DesignFigures::highest_ambient_celsius;
  const auto against = [&](std::size_t side) {
    std::string words = fmt::format("{} against {}", contest.words(side, kPerWatt), contest.words(1 - side, kPerWatt));
    if (!contest.design(0).highest_ambient_celsius.value || !contest.design(1).highest_ambient_celsius.value)
      return words;
    return fmt::format("{}, and an estimated highest safe ambient of {} against {}", words,
                       contest.words(side, kAmbient), contest.words(1 - side, kAmbient));
  };
  if (const auto side = contest.lower(kPerWatt, kSameCoolingRatio))
    return fmt::format("{} cools better than {}: {}.", contest.names.at(*side), contest.names.at(1 - *side),
                       against(*side));
  if (!contest.design(0).celsius_per_watt.is_exact() || !contest.design(1).celsius_per_watt.is_exact())
    return std::nullopt;
  return fmt::format("{} and {} cool equally well, within 5 %: {}.", contest.names[0], contest.names[1], against(0));
}

std::optional<std::string> better_supply(const Contest& contest) {
  constexpr auto kOhms = &DesignFigures::supply_ohms;
  constexpr auto kVolts = &DesignFigures::lowest_input_volts;
  const auto side = contest.lower(kOhms, kSameSupplyRatio);
  if (!side) return std::nullopt;
  const auto error = [&](std::size_t each) { return contest.runs.at(each)->supply->ohms_error.value_or(0); };
  const auto apart = difference_between(contest.design(0).supply_ohms, contest.design(1).supply_ohms);
  if (std::abs(apart.value_or(0)) < 2 * (error(0) + error(1))) return std::nullopt;
  return fmt::format("{} has a firmer supply than {}: {} against {}, with a lowest input of {} against {}.",
                     contest.names.at(*side), contest.names.at(1 - *side), contest.words(*side, kOhms),
                     contest.words(1 - *side, kOhms), contest.words(*side, kVolts), contest.words(1 - *side, kVolts));
}

// "12.0 % more power", or "the same power".
std::string change_words(double ratio, const char* more, const char* less, const char* same) {
  if (ratio < kSameWorkRatio && ratio * kSameWorkRatio > 1) return same;
  return fmt::format("{:.1f} % {}", std::abs(ratio - 1) * 100, ratio > 1 ? more : less);
}

std::optional<std::string> speed_and_power(const Contest& contest) {
  const auto& phases = contest.comparison.phases;
  auto phase = std::ranges::find(phases, contest.comparison.heated_phase, &ComparedPhase::name);
  if (phase == phases.end()) return std::nullopt;
  const auto has_ratio = [](const ComparedFigure& figure) { return figure.ratio.has_value(); };
  while (phase != phases.begin() && std::ranges::none_of(phase->figures, has_ratio)) --phase;  // It was skipped.
  const auto ratio_of = [&](std::string_view figure, const std::optional<std::string>& item = std::nullopt) {
    const auto found = std::ranges::find_if(
        phase->figures, [&](const ComparedFigure& each) { return each.name == figure && each.item == item; });
    return found == phase->figures.end() ? std::nullopt : found->ratio;
  };
  auto speed = ratio_of("per_second", contest.runs[0]->main_phase()->main_item());
  for (const char* figure : {"ops_per_second", "bytes_per_second"}) speed = speed ? speed : ratio_of(figure);
  if (const auto time = ratio_of("seconds"); !speed && time > 0.0) speed = 1 / *time;
  std::vector<std::string> parts;
  if (speed) parts.push_back("is " + change_words(*speed, "faster", "slower", "as fast"));
  if (const auto power = ratio_of("module_power_watts"))
    parts.push_back("draws " + change_words(*power, "more power", "less power", "the same power"));
  if (parts.empty()) return std::nullopt;
  return fmt::format("Against {}, {} {}{}.", contest.names[0], contest.names[1], listed(parts),
                     phases.size() > 1 ? fmt::format(" in the phase \"{}\"", phase->name) : "");
}

// Work that crashed or was wrong has no speed to compare.
std::vector<std::string> spoilt_work(const Contest& contest) {
  std::vector<std::string> parts;
  for (const std::size_t side : {0U, 1U}) {
    const RunResult& run = *contest.runs.at(side);
    if (const auto status = failed_command_status(run)) {
      parts.push_back(fmt::format("the command of {} failed with exit status {}", contest.names.at(side), *status));
    } else if (std::ranges::any_of(run.phases, [](const PhaseResult& phase) { return phase.products_wrong > 0; })) {
      parts.push_back(fmt::format("the load of {} gave wrong results", contest.names.at(side)));
    }
  }
  return parts;
}

// What the figures leave out.
std::vector<std::string> reservations(const Contest& contest) {
  std::vector<std::string> parts;
  for (const std::size_t side : {0U, 1U}) {
    const RunResult& run = *contest.runs.at(side);
    if (run.verdict && run.verdict != Verdict::kPass) {
      parts.push_back(contest.names.at(side) + " did not pass");
    } else if (const auto slowdown = slowdown_in(run)) {
      const bool throttled = slowdown->brief == Trouble::kThrottled;
      parts.push_back(contest.names.at(side) + (throttled ? " was throttled" : " was slowed by a fault"));
    }
  }
  if (const auto differences = contest.comparison.differences.major(); !differences.empty()) {
    const std::string more = differences.size() > 1 ? fmt::format(", and {} more", differences.size() - 1) : "";
    parts.push_back(fmt::format("the runs are not alike ({}{})", differences.front(), more));
  }
  const bool asks_about_cooling = contest.runs[0]->ambient_celsius() && contest.runs[1]->ambient_celsius();
  if (parts.empty() && asks_about_cooling && !better_cooling(contest))
    parts.emplace_back("the runs do not show which cools better: let both run until they settle");
  return parts;
}

std::string conclusion_of(const Contest& contest) {
  if (const auto spoilt = spoilt_work(contest); !spoilt.empty())
    return sentence(listed(spoilt) + ", so the figures below do not compare like work");
  std::optional<std::string> finding;
  // Simulated figures say nothing about a real board.
  if (contest.runs[0]->simulated == contest.runs[1]->simulated) {
    for (const auto find : {better_cooling, better_supply, speed_and_power})
      finding = finding ? finding : find(contest);
  }
  const std::string reservation = listed(reservations(contest));
  if (finding) return reservation.empty() ? *finding : fmt::format("{} Note that {}.", *finding, reservation);
  if (reservation.empty()) return "These runs have no figure in common to compare.";
  return fmt::format("The figures cannot be compared: {}.", reservation);
}

}  // namespace

Answer answer_of(const RunResult& first, const RunResult& second, const Comparison& comparison, const RunNames& names) {
  const char* lead = first.simulated || second.simulated ? "Simulated: " : "";
  return {.sentences = {lead + conclusion_of({{&first, &second}, comparison, names})}, .has_commands = false};
}

}  // namespace jetwatt::report
