#pragma once

#include "daemon/model/board.hpp"
#include "daemon/model/result.hpp"

#include <optional>
#include <string_view>

namespace jetwatt {

// What a run records of the board that it ran on.
BoardSummary summarise(const Board& board);
// A run of any kind, before its first phase.
RunResult begin_result(RunKind kind, const std::string& plan, const Board& board, double timestamp_seconds,
                       const std::optional<std::string>& label = std::nullopt);

// The part of a phase's conditions that the board tells.
Conditions conditions_of(const Board& board);
// A phase without loads, on the board as it is.
PhaseResult describe_phase(const std::string& name, const Board& board, std::optional<double> user_budget_watts);

// The JetPack version that ships a release of L4T: "6.2" for "36.4.3". Empty for a release that is not in the table.
std::optional<std::string> jetpack_version(std::string_view l4t);

}  // namespace jetwatt
