#include "daemon/cli/output.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <system_error>

#include "daemon/os/child_process.hpp"
#include "daemon/os/log.hpp"
#include "daemon/report/run_report.hpp"
#include "daemon/store/state_folder.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::cli {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string draft_of(const std::string& path) {
  return fmt::format("{}.{}.part", path, getpid());
}

// Enough to reach a run file's mark even if its keys were sorted. Without its zeros, UTF-16 reads like UTF-8.
std::string head_of(const std::filesystem::path& file) {
  constexpr std::size_t kHeadBytes = 256 << 10;
  std::string head(kHeadBytes, '\0');
  std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head));
  std::erase(head, '\0');
  return head;
}

// A file is known by its name too, since it may be damaged, unreadable to this user, or not there yet.
void refuse_to_replace_record(const std::string& path, Content content) {
  constexpr std::size_t kMostBytesBeforeJson = 8;  // A byte order mark, and blanks.
  std::error_code error;
  const auto file = std::filesystem::weakly_canonical(path, error);
  const bool is_plain = std::filesystem::is_regular_file(path, error);
  const std::string head = is_plain ? head_of(path) : "";
  const auto refuse = [&](const char* what) {
    throw InputError(
        fmt::format("{} is {}, and jetwatt does not replace it: choose another name", text::printable(path), what));
  };
  for (const std::string database : {StateFolder::kHistory, StateFolder::kRecorder}) {
    for (const char* suffix : {"", "-wal", "-shm"}) {
      if (file.filename() == database + suffix) refuse("one of jetwatt's databases");
    }
  }
  if (head.starts_with("SQLite format 3")) refuse("a database");
  const bool has_mark =
      head.find('{') < kMostBytesBeforeJson && head.find("\"jetwatt_run_file\":") != std::string::npos;
  const bool has_name =
      is_plain && text::lower(file.extension().string()) == ".jwrun" && std::filesystem::file_size(path, error) > 0;
  if ((has_mark || has_name) && content != Content::kRunFile) refuse("a run file");
}

bool interactive(int descriptor) {
  return isatty(descriptor) != 0 && variable("TERM") != "dumb";
}

}  // namespace

report::Terminal terminal(int descriptor) {
  report::Terminal result{.colour = interactive(descriptor) && variable("NO_COLOR").empty()};
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) result.columns = size.ws_col;
  if (interactive(descriptor)) result.rows = size.ws_row > 0 ? size.ws_row : 24;
  return result;
}

void print(std::string_view text) {
  flush_error_stream();  // The two often share a terminal.
  const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (written || errno == EPIPE || errno == EINTR) return;
  throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

void write_file(const std::string& path, std::string_view bytes) {
  write_pieces(path, [bytes](const Write& write) { write(bytes); });
}

void write_pieces(const std::string& path, const std::function<void(const Write&)>& produce, Content content) {
  if (path == "-") return produce(print);
  refuse_to_replace_record(path, content);
  std::error_code error;
  const auto existing = std::filesystem::symlink_status(path, error);
  // A device, a pipe or a link is written through, not replaced.
  const bool replace = !exists(existing) || is_regular_file(existing);
  const std::string target = replace ? draft_of(path) : path;
  const auto check = [&](bool done) {
    if (!done) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  };
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(target.c_str(), replace ? "wbx" : "wb"), std::fclose);
  check(file != nullptr);
  if (replace) give_to_sudo_caller(fileno(file.get()));
  try {
    produce(
        [&](std::string_view bytes) { check(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size()); });
    check(std::fclose(file.release()) == 0);
    check(!replace || std::rename(target.c_str(), path.c_str()) == 0);
  } catch (...) {
    if (replace) std::remove(target.c_str());
    throw;
  }
}

bool is_same_file(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (a == "-" || b == "-") return false;
  if (fs::exists(a, error)) return fs::is_regular_file(a, error) && fs::equivalent(a, b, error);
  return fs::absolute(a, error).lexically_normal() == fs::absolute(b, error).lexically_normal();
}

void refuse_clashing_outputs(const Arguments& arguments) {
  std::vector<std::string> inputs = arguments.rest;
  for (const auto& [option, value] : arguments.values) {
    // A run's number is no file, and a run file protects itself.
    const bool names_run = option == "RUN" || option == "SECOND";
    if (option == "--config" || (!option.starts_with('-') && !names_run)) inputs.push_back(value);
  }
  std::error_code error;
  std::erase_if(inputs, [&](const std::string& input) { return !std::filesystem::exists(input, error); });
  for (const char* option : {"--output", "--junit", "--script", "--write-mode"}) {
    if (!arguments.has(option)) continue;
    const std::string& path = arguments.values.at(option);
    if (std::ranges::any_of(inputs, [&](const std::string& input) { return is_same_file(path, input); })) {
      throw InputError(
          fmt::format("{}: the command already uses {}: choose another name", option, text::printable(path)));
    }
    inputs.push_back(path);
  }
}

std::string writable_path(const std::string& path) {
  std::error_code error;
  if (path.empty() || path == "-" || std::filesystem::is_directory(path, error)) {
    throw InputError(fmt::format("\"{}\" is not a file: name one", path));
  }
  refuse_to_replace_record(path, Content::kOther);
  const auto existing = std::filesystem::symlink_status(path, error);
  if (exists(existing) && !is_regular_file(existing)) {
    if (access(path.c_str(), W_OK) == 0) return path;
  } else if (std::FILE* file = std::fopen(draft_of(path).c_str(), "wbx")) {
    std::fclose(file);
    std::remove(draft_of(path).c_str());
    return path;
  }
  const auto cause = std::generic_category().message(errno);
  throw InputError(fmt::format("cannot write {}: {}; choose a folder that you can write to", path, cause));
}

ProgressLine::~ProgressLine() {
  if (drawn_) write_error_stream("\r\x1B[K");
}

void ProgressLine::show(const LiveRun& live) {
  if (!shares_terminal_ && interactive(STDERR_FILENO)) {
    if (error_stream_is_behind()) return;
    drawn_ = true;
    const auto line = report::clip(report::progress_line(live), terminal(STDERR_FILENO).columns - 1);
    write_error_stream("\r" + line + "\x1B[K");
  } else if (live.phase_number != phase_number_ && !live.phase.empty()) {
    phase_number_ = live.phase_number;
    log(Priority::kInfo, fmt::format("{}phase {} of {}: {}", live.simulated ? "simulated " : "", live.phase_number,
                                     live.phase_count, live.phase));
  }
}

// The modes are the alternate screen, the cursor, and wrapping, which would push the top of a page out of sight.
Screen::Screen() {
  print("\x1B[?1049h\x1B[?25l\x1B[?7l");
}

Screen::~Screen() {
  std::fputs("\x1B[?7h\x1B[?25h\x1B[?1049l", stdout);
  std::fflush(stdout);
}

// Line by line, since clearing the whole screen flickers. No line feed follows the last row: it would scroll.
void Screen::draw(std::string_view page, report::Terminal terminal) {
  auto lines = report::fit(page, terminal.rows);
  lines.resize(terminal.rows);
  std::string frame = "\x1B[H";
  for (const auto& line : lines) frame += "\x1B[K" + line + (&line == &lines.back() ? "" : "\r\n");
  print(frame);
}

}  // namespace jetwatt::cli
