#include "daemon/program/user_command.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <fmt/format.h>
#include <sys/prctl.h>
#include <algorithm>
#include <atomic>
#include <csignal>
#include <utility>

#include "daemon/os/log.hpp"
#include "daemon/os/signals.hpp"

namespace jetwatt {
namespace {

// Lock-free, for the signal handler.
std::atomic<pid_t> relay_target = 0;
std::atomic<int> relay_pending = 0;  // A signal that came before there was a target.

// What the signals to this process mean for those that outlive the command.
struct Relayed {
  std::atomic<int> last_number = 0;
  std::atomic<double> last_at_seconds = 0;
  std::atomic<bool> last_from_terminal = false;
  std::atomic<bool> terminated = false;

  // A program may take Ctrl-C or a hang-up for something else, go on, and end by itself later.
  bool ended_command(int status) const {
    constexpr double kLongestAnswerSeconds = 10;
    const int number = last_number;
    if (terminated || (number != 0 && status == 128 + number)) return true;
    return (number == SIGINT || number == SIGQUIT || number == SIGHUP) &&
           now().time_since_epoch().count() - last_at_seconds < kLongestAnswerSeconds;
  }
} relayed;

constexpr Seconds kTimeToCleanUp{3};

// A signal from the terminal has reached the command already, and a second Ctrl-C would cut its clean-up short.
// Only a hang-up goes to the session's leader alone.
void relay_signal(int number, const siginfo_t& info) {
  const pid_t target = relay_target;
  const bool sent_to_group = number == SIGINT || number == SIGQUIT || (number == SIGHUP && getsid(0) != getpid());
  const bool from_terminal = info.si_code == SI_KERNEL && sent_to_group;
  if (target != 0 && !from_terminal && info.si_pid == target) return;
  relayed.last_number = number;
  relayed.last_at_seconds = now().time_since_epoch().count();
  relayed.last_from_terminal = from_terminal;
  if (number == SIGTERM) relayed.terminated = true;
  if (target == 0) {
    relay_pending = number;
  } else if (!from_terminal) {
    kill(target, number);
  }
}

// It lasts until this process exits, so that a late signal does not cost the result.
void relay_signals() {
  static const EndingSignals signals(relay_signal);
}

}  // namespace

bool was_just_told_to_end() {
  constexpr double kLongestSeconds = 1;
  return relayed.last_number != 0 && now().time_since_epoch().count() - relayed.last_at_seconds < kLongestSeconds;
}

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
    : handlers_(std::move(handlers)),
      poll_(loop),
      suspension_poll_(loop),
      child_changes_(loop, {SIGCHLD}, [this](int) { on_child_change(); }) {
  other_children_ = descendants();
  // The command shares our process group, so only ancestry tells its processes. Orphans now become our children.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (role == Role::kWrapped) relay_signals();
  spec.own_group = false;
  spec.keeps_descriptors = role == Role::kWrapped;
  spec.mark = processes_.mark();
  child_.emplace(loop, spec, [this, role](int status) {
    relay_target = 0;
    tell_exit();
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (stop_asked_) return;
    if (role == Role::kWrapped && !relayed.ended_command(*status_)) return handlers_.on_end(*status_);
    // The terminal's signal has reached the descendants too, and SIGTERM would cut their clean-up short.
    end_descendants(relayed.last_from_terminal ? kTimeToCleanUp : Seconds::zero());
  });
  processes_.add(child_->pid());
  relay_target = child_->pid();
  if (const int early = relay_pending.exchange(0)) child_->signal(early);
  other_children_.push_back(clean_up_.emplace(processes_).pid());
  // Only its parent is told when a process stops, and the command may be a script around the program that works.
  constexpr Seconds kSuspensionPoll{0.5};
  suspension_poll_.every(kSuspensionPoll, [this] {
    // Listing costs more than the rest, so another caller's recent list will do.
    constexpr Seconds kOldestList{1};
    if (now() - listed_at_ > kOldestList) processes();
    if (!exited_ && std::ranges::any_of(listed_, is_suspended)) suspended_ = true;
  });
}

// As in a shell, what a wrapped command has left in the background goes on, if it has ended by itself.
UserCommand::~UserCommand() {
  if (status_ && clean_up_) clean_up_->dismiss();
}

std::vector<pid_t> UserCommand::descendants() const {
  auto children = living_processes();
  std::vector<pid_t> found{getpid()};
  for (std::size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i])) {
      const auto& others = other_children_;
      if (std::find(others.begin(), others.end(), child.mapped()) == others.end()) found.push_back(child.mapped());
    }
  }
  found.erase(found.begin());
  return found;
}

std::vector<pid_t> UserCommand::processes() {
  listed_at_ = now();
  return listed_ = processes_.list();
}

void UserCommand::on_child_change() {
  siginfo_t info{};
  if (!exited_ && waitid(P_PID, child_->pid(), &info, WSTOPPED | WCONTINUED | WNOHANG) == 0 && info.si_pid != 0)
    suspended_ = true;
  reap_orphans();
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
  if (!status_ && !stop_asked_) end_descendants(Seconds::zero());
}

void UserCommand::end_descendants(Seconds delay) {
  stop_asked_ = now() + delay;
  terminate_when_due();
  poll_.every(Seconds(0.05), [this] {
    terminate_when_due();
    report_once_all_ended();
  });
}

void UserCommand::terminate_when_due() {
  if (now() < stop_asked_ || std::exchange(terminated_, true)) return;
  for (const pid_t pid : descendants()) {
    kill(pid, SIGTERM);
    kill(pid, SIGCONT);  // A suspended process cannot clean up.
  }
}

void UserCommand::report_once_all_ended() {
  constexpr Seconds kLongestStop{6};
  const Seconds waited = now() - *stop_asked_;
  const auto left = descendants();
  if (waited >= kTimeToCleanUp) {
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
