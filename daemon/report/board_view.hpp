#pragma once

// The board now, as `status`, its watch screen, its JSON and the live page show it. Every figure, word, tone and
// warning is decided here, and they only lay it out.

#include "daemon/analysis/diagnose/warnings.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"
#include "daemon/report/answers/answer.hpp"

#include <deque>

namespace jetwatt::report {

// What is known of the board.
struct BoardState {
  Board board;
  Sample latest;  // The same readings as a sample.
  std::optional<double> user_budget_watts;
  std::optional<LiveRun> run;
  Throttling throttling;
  std::map<std::string, double> earlier_alarm_events;  // Of a few seconds ago, if they were watched.
  std::vector<Warning> other_warnings;                 // Those that the readings do not show.
  std::vector<Event> ongoing_events;                   // Of the daemon's flight recorder.
};

// One reading in words.
struct Figure {
  std::string name;
  std::string value;  // Empty if it cannot be read.
  std::string remark;
  std::optional<double> ratio;  // The share of its limit, for a bar.
  Tone tone = Tone::kPlain;
};
using FigureList = std::vector<Figure>;

// A line of the rails' tree: a rail, the unmetered remainder, or a limit that has a line of its own.
struct RailFigure {
  Figure power;
  std::string volts;
  std::string amperes;
  bool is_limit = false;
};

struct EngineFigure {
  std::string name;
  bool active = false;
  Figure load;
  std::string clock;
  std::string awake;
};

struct ProcessorFigures {
  Figure load;
  Figure clock;  // The range of all its clocks.
};

struct BoardView {
  BoardState state;  // With the governor's cost, and the budget of the active run.
  Answer answer;
  std::string title;
  std::vector<Warning> warnings;  // Gravest first.
  FigureList power;               // Against each budget, the main one first. Never empty.
  std::vector<RailFigure> rails;
  FigureList zones;  // Each remark is the headroom.
  Figure hottest;
  std::string least_headroom;
  FigureList throttling;  // One for each cause that acts, or else one that says that none does.
  std::string alarms;     // "oc1: 0, oc3: 1417", since boot.
  ProcessorFigures gpu;
  ProcessorFigures cpu;
  ProcessorFigures emc;
  FigureList clocks;  // Neighbouring cores with the same clock and cap share one, as "cpu0-5".
  FigureList other_gpu_loads;
  Figure memory;
  Figure swap;
  Figure gpu_memory;
  Figure fan;  // Its remark is the profile.
  FigureList cores;
  std::vector<EngineFigure> engines;
  std::optional<FigureList> gpu_processes;  // Each value is the memory, and each remark the process's id.
};

BoardView board_view(BoardState known);
// From the view's state and warnings. It has no warning's private detail.
Answer board_answer(const BoardView& view);
// "heat", "the governor"
std::string throttle_cause_words(Limiter cause);

// The layouts of `status`.

// What `status --watch` remembers of its refreshes.
struct RecentBoards {
  struct Moment {
    std::optional<double> module_watts;
    std::optional<double> hottest_celsius;
    std::optional<double> gpu_ratio;
    std::map<std::string, double> alarm_events;
  };

  // Forgets what no screen is wide enough to show.
  void add(const Board& board);
  std::map<std::string, double> earlier_alarm_events() const;

  double interval_seconds = 1;
  std::deque<Moment> moments;  // Oldest first.
};

// It ends with the warnings, since a terminal shows the end of a long page.
std::string status_text(const BoardView& view, const RecentBoards& recent, Terminal terminal);
// The same for a screen that is redrawn. Where the terminal has too few rows for it, in a denser form.
std::string status_screen(const BoardView& view, const RecentBoards& recent, Terminal terminal);
std::string status_json(const BoardView& view);

}  // namespace jetwatt::report
