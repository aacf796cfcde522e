#include "daemon/program/user_command.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <fmt/format.h>
#include <sys/prctl.h>
#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <utility>

#include "daemon/os/log.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// Lock-free, for the signal handler.
std::atomic<pid_t> relay_target = 0;
std::atomic<int> relay_pending = 0;  // A signal that came before there was a target.

// Asio does not tell who sent a signal. One from the terminal has reached the command already, and a second Ctrl-C
// would cut its clean-up short. Only a hang-up goes to the session's leader alone.
void relay_signal(int number, siginfo_t* info, void*) {
  const int saved = errno;
  const pid_t target = relay_target;
  const bool from_terminal = info->si_code == SI_KERNEL && !(number == SIGHUP && getsid(0) == getpid());
  if (target == 0) {
    relay_pending = number;
  } else if (!from_terminal && info->si_pid != target) {
    kill(target, number);
  }
  errno = saved;
}

void relay_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    if (is_ignored(number)) continue;  // As under nohup, which the command inherits.
    struct sigaction action {};
    action.sa_sigaction = relay_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

// Every process that has not exited, by its parent. /proc/PID/task/*/children would be quicker, but is optional.
std::multimap<pid_t, pid_t> living_processes() {
  std::multimap<pid_t, pid_t> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    constexpr std::size_t kThreads = 17;
    const auto pid = text::parse_integer(entry->path().filename().string());
    std::string stat;
    if (!pid || !std::getline(std::ifstream(entry->path() / "stat"), stat, '\0')) continue;
    const auto fields = text::words(std::string_view(stat).substr(stat.rfind(')') + 1));
    // A process whose first thread has ended shows as a zombie while its other threads run.
    if (fields.size() <= kThreads || (fields[0] == "Z" && fields[kThreads] == "1")) continue;
    children.emplace(text::parse_integer(fields[1]).value_or(0), *pid);
  }
  return children;
}

}  // namespace

std::string command_line(const std::vector<std::string>& words) {
  constexpr std::size_t kLongestSent = 8192;
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
  std::string line;
  for (const auto& word : words) {
    if (!line.empty()) line += ' ';
    const std::string_view quote = word.empty() || word.find_first_not_of(kPlain) != std::string::npos ? "'" : "";
    line += quote;
    for (const char c : word) line += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
    line += quote;
  }
  return line.substr(0, kLongestSent);
}

UserCommand::UserCommand(Loop& loop, ChildSpec spec, Role role, Handlers handlers)
    : handlers_(std::move(handlers)), poll_(loop) {
  inherited_children_ = descendants();
  // The command shares our process group, so only ancestry tells its processes. Orphans now become our children.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // ChildProcess polls, which would add its period to a short command's time.
  loop.on_signals({SIGCHLD}, lifetime_.guard([this](int) {
    siginfo_t info{};
    if (!child_) return;
    if (!exited_ && waitid(P_PID, child_->pid(), &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0) {
      tell_exit();
    }
    reap_orphans();
  }));
  if (role == Role::kWrapped) relay_signals();
  spec.own_group = false;
  spec.keeps_descriptors = role == Role::kWrapped;
  child_.emplace(loop, spec, [this, role](int status) {
    relay_target = 0;
    tell_exit();
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (stop_asked_) return;
    role == Role::kRepeated ? end_descendants() : handlers_.on_end(*status_);
  });
  relay_target = child_->pid();
  if (const int early = relay_pending.exchange(0)) child_->signal(early);
}

std::vector<pid_t> UserCommand::descendants() const {
  auto children = living_processes();
  std::vector<pid_t> found{getpid()};
  for (std::size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i])) {
      const auto& others = inherited_children_;
      if (std::find(others.begin(), others.end(), child.mapped()) == others.end()) found.push_back(child.mapped());
    }
  }
  found.erase(found.begin());
  return found;
}

// The command's own status is left for ChildProcess.
void UserCommand::reap_orphans() const {
  for (siginfo_t info{}; waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0; info = {}) {
    if (info.si_pid == 0 || (info.si_pid == child_->pid() && !status_)) return;
    waitpid(info.si_pid, nullptr, WNOHANG);
  }
}

void UserCommand::tell_exit() {
  if (!std::exchange(exited_, true)) handlers_.on_exit(now());
}

void UserCommand::stop() {
  if (!status_ && !stop_asked_) end_descendants();
}

void UserCommand::end_descendants() {
  stop_asked_ = now();
  for (const pid_t pid : descendants()) {
    kill(pid, SIGTERM);
    kill(pid, SIGCONT);  // A suspended process cannot clean up.
  }
  poll_.every(Seconds(0.05), [this] { report_once_all_ended(); });
}

void UserCommand::report_once_all_ended() {
  constexpr Seconds kGrace{3};
  constexpr Seconds kLongestStop{6};
  const Seconds waited = now() - *stop_asked_;
  const auto left = descendants();
  if (waited >= kGrace) {
    for (const pid_t pid : left) kill(pid, SIGKILL);
  }
  if ((!status_ || !left.empty()) && waited < kLongestStop) return;
  if (!left.empty()) {
    log(Priority::kWarning,
        fmt::format("cannot end process {}: it is another user's, as after sudo, or stuck in a driver",
                    fmt::join(left, ", ")));
  }
  poll_.cancel();
  reap_orphans();
  tell_exit();
  handlers_.on_end(status_.value_or(1));
}

}  // namespace jetwatt
