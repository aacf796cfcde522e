#pragma once

#include <functional>
#include <string_view>

#include "daemon/cli/command.hpp"
#include "daemon/model/result.hpp"
#include "daemon/report/terminal/page.hpp"

namespace jetwatt::cli {

// What standard output, or another descriptor, can show.
report::Terminal terminal(int descriptor = 1);

// Writes to standard output. It throws if that fails, unless the reader has had enough or a signal is ending the
// command (see WaitingCall::kFails).
void print(std::string_view text);

enum class Content { kOther, kRunFile };

// Replaces the file only once all of it is written. "-" is standard output. It throws InputError rather than replace a
// database, or a run file by anything but a run file.
void write_file(const std::string& path, std::string_view bytes);
// The same for a file that `produce` hands over in pieces.
using Write = std::function<void(std::string_view bytes)>;
void write_pieces(const std::string& path, const std::function<void(const Write&)>& produce,
                  Content content = Content::kOther);

// Also through links. Files that do not exist yet are compared by their paths.
bool is_same_file(const std::string& a, const std::string& b);
// Throws InputError if a file that the command would write is also one that it reads, or another that it writes.
void refuse_clashing_outputs(const Arguments& arguments);

// The path of a file to be written beside standard output, once it has been tried. Throws InputError.
std::string writable_path(const std::string& path);

// A run's progress on standard error: one line that is redrawn on a terminal, and otherwise a line for each phase.
class ProgressLine {
 public:
  // A line that is redrawn would draw over the output of the user's program, so then each phase gets one line.
  explicit ProgressLine(bool shares_terminal = false) : shares_terminal_(shares_terminal) {}
  ~ProgressLine();
  void show(const LiveRun& live);

 private:
  bool shares_terminal_;
  bool drawn_ = false;
  std::size_t phase_number_ = 0;
};

// The terminal's alternate screen, for a page that is redrawn in place. What was there before comes back at the end.
class Screen {
 public:
  Screen();
  ~Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;

  static void draw(std::string_view page, report::Terminal terminal);
};

}  // namespace jetwatt::cli
