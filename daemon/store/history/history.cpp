#include "daemon/store/history/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/model/add_once.hpp"
#include "daemon/model/run_json.hpp"

namespace jetwatt {
namespace {

constexpr const char* kHistoryTables = R"(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  plan TEXT NOT NULL,
  start_timestamp_seconds REAL NOT NULL,
  saved_timestamp_seconds REAL NOT NULL DEFAULT (strftime('%s')),
  finished INTEGER NOT NULL DEFAULT 0,
  result TEXT NOT NULL
);
CREATE INDEX runs_by_plan ON runs (plan, id);
CREATE TABLE baselines (
  plan TEXT PRIMARY KEY,
  run INTEGER NOT NULL REFERENCES runs
) WITHOUT ROWID;
CREATE TABLE channels (
  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  resolution REAL NOT NULL,
  PRIMARY KEY (run, position)
) WITHOUT ROWID;
CREATE TABLE samples (
  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  bytes BLOB NOT NULL,
  PRIMARY KEY (run, position)
) WITHOUT ROWID;
PRAGMA user_version = 1;
)";
// 0.2.0 has no such table and passes over it, so the schema's number stays.
constexpr const char* kRunClocksTable = R"(
CREATE TABLE IF NOT EXISTS run_clocks (
  run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  boot_id TEXT NOT NULL,
  boot_timestamp_seconds REAL NOT NULL,
  saved_uptime_seconds REAL NOT NULL
);
)";
constexpr KeyRange kAllNumbers{0, std::int64_t{1} << 40};  // Of runs, and of a run's samples.
// Each sample builds on the one before, so damage costs those up to the next that starts afresh.
constexpr std::int64_t kSamplesBetweenFreshStarts = 60;

std::string samples_query(std::int64_t id) {
  return fmt::format(
      "SELECT position, bytes FROM samples WHERE run = {} AND position BETWEEN ? AND ? ORDER BY position", id);
}

bool in_one_boot(const BoardTime& a, const BoardTime& b) {
  return !a.boot_id.empty() && a.boot_id == b.boot_id;
}

// The runs that are older than `limit`, oldest first. Their age is added up from run to run, so that one wrong clock
// spoils only two short links.
std::vector<std::int64_t> aged_out(const std::vector<SavedTime>& newest_first, double limit, const BoardTime& now) {
  std::vector<std::int64_t> ids;
  double age = 0;
  const BoardTime* later = &now;
  for (const SavedTime& saved : newest_first) {
    age += in_one_boot(saved.at, *later) ? later->uptime_seconds - saved.at.uptime_seconds
                                         : believed_pause(later->timestamp_seconds - saved.at.timestamp_seconds, limit);
    later = &saved.at;
    const bool young_by_clock =
        !in_one_boot(saved.at, now) && now.timestamp_seconds - saved.at.timestamp_seconds <= limit;
    if (age > limit && !young_by_clock) ids.push_back(saved.id);
  }
  std::ranges::reverse(ids);
  return ids;
}

}  // namespace

std::optional<RunResult> StoredRun::saved() const {
  try {
    RunResult run = run_from_json(json);
    run.id = id;
    return run;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

History::History(const std::string& state_dir) : folder_(state_dir), database_(folder_.path_of(StateFolder::kHistory)) {
  database_.use_schema({.settings = "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL;"
                                    "PRAGMA journal_size_limit = 0; PRAGMA cache_size = -512",
                        .layout = "PRAGMA auto_vacuum = INCREMENTAL",
                        .tables = kHistoryTables,
                        .remedy = "use another --state-dir",
                        .checkpoint_on_close = true});
}

std::int64_t History::begin_run(const std::string& plan, double timestamp_seconds, const std::string& json) {
  std::int64_t id = 0;
  Descriptor lock;
  database_.transaction([&] {
    database_.script(kRunClocksTable);
    database_.execute("INSERT INTO runs (plan, start_timestamp_seconds, result) VALUES (?, ?, ?)", plan,
                      timestamp_seconds, json);
    id = database_.last_row_id();
    lock = folder_.try_lock(StateFolder::kLocks, id);
  });
  lock_ = std::move(lock);
  encoder_.reset();
  return id;
}

void History::append(std::int64_t id, const std::vector<Sample>& samples) {
  // Only a commit puts the encoder back, so the row after a lost one starts afresh.
  SampleCodec codec = encoder_ ? *std::exchange(encoder_, std::nullopt) : stored_codec(database_, "run", id);
  database_.transaction([&] {
    const std::size_t known = codec.channels().size();
    auto position = database_.integer("SELECT max(position) FROM samples WHERE run = ?", id);
    for (const auto& sample : samples) {
      if (position % kSamplesBetweenFreshStarts == 0) codec.start_afresh();
      database_.execute("INSERT INTO samples VALUES (?, ?, ?)", id, ++position, codec.encode(sample));
    }
    store_new_channels(database_, id, codec, known);
  });
  encoder_ = std::move(codec);
}

void History::save_run(std::int64_t id, const std::string& json, bool finished, const BoardTime& now) {
  database_.transaction([&] {
    database_.execute("UPDATE runs SET result = ?, finished = ?, saved_timestamp_seconds = ? WHERE id = ?", json,
                      std::int64_t{finished ? 1 : 0}, now.timestamp_seconds, id);
    database_.execute(
        "INSERT INTO run_clocks SELECT id, ?, ?, ? FROM runs WHERE id = ? "
        "ON CONFLICT (run) DO UPDATE SET saved_uptime_seconds = excluded.saved_uptime_seconds",
        now.boot_id, now.boot_timestamp_seconds(), now.uptime_seconds, id);
  });
  if (finished) lock_ = Descriptor();
}

void History::discard_run(std::int64_t id) {
  database_.execute("DELETE FROM runs WHERE id = ?", id);
  database_.script("PRAGMA incremental_vacuum");
}

void History::copy_run(std::int64_t id, Database& to, std::int64_t new_id) {
  const auto copy = [&](const char* columns, const char* table, const char* key, const char* values) {
    database_.copy_sound_rows(fmt::format("SELECT {0}, {1} FROM {2} WHERE {0} BETWEEN ? AND ?", key, columns, table),
                              {id, id}, to,
                              fmt::format("INSERT OR IGNORE INTO {} VALUES ({}, {})", table, new_id, values));
  };
  copy("plan, start_timestamp_seconds, saved_timestamp_seconds, finished, result", "runs", "id", "?2, ?3, ?4, ?5, ?6");
  if (to.integer("SELECT 1 FROM runs WHERE id = ?", new_id) == 0) return;
  copy("boot_id, boot_timestamp_seconds, saved_uptime_seconds", "run_clocks", "run", "?2, ?3, ?4");
  // Samples mean nothing without their channels.
  SampleCodec codec({});
  if (!database_.unless_damaged([&] { codec = stored_codec(database_, "run", id); })) return;
  store_new_channels(to, new_id, codec, 0);
  database_.copy_sound_rows(samples_query(id), kAllNumbers, to,
                            fmt::format("INSERT OR IGNORE INTO samples VALUES ({}, ?, ?)", new_id));
}

std::optional<std::string> History::repair() {
  const Descriptor turn = folder_.try_lock(StateFolder::kLocks, StateFolder::kHistoryRepairByte);
  if (!turn) throw StoreError(folder_.path_of(StateFolder::kHistory) + " is damaged, and is being repaired", false);
  if (was_replaced()) return std::nullopt;
  const std::string kept = folder_.unused_name_for_damaged_history();
  database_.rebuild(kept, [&](Database& fresh) {
    fresh.script(kRunClocksTable);
    // The numbers of runs that are lost are not given out again.
    if (const auto last = last_id(); last < kAllNumbers.last)
      fresh.execute("INSERT INTO sqlite_sequence VALUES ('runs', ?)", last);
    auto ids = newest(kAllNumbers.last);
    std::ranges::reverse(ids);
    for (const auto id : ids) copy_run(id, fresh, id);
    const auto keep_baseline = [&](const std::string& key, std::int64_t id) {
      fresh.execute("INSERT OR IGNORE INTO baselines VALUES (?, coalesce((SELECT id FROM runs WHERE id = ?), ?))", key,
                    id, kLostRun);
    };
    const bool sound = database_.unless_damaged([&] {
      for (auto rows = database_.query("SELECT plan, run FROM baselines"); rows.next();)
        keep_baseline(rows.text(0), rows.integer(1));
    });
    if (!sound) keep_baseline(kUnknownKey, kLostRun);
  });
  encoder_.reset();
  return folder_.path_of(kept);
}

std::optional<std::int64_t> History::take_over_run(History& replaced, std::int64_t id) {
  std::optional<double> start;
  replaced.database_.unless_damaged([&] {
    auto row = replaced.database_.query("SELECT start_timestamp_seconds FROM runs WHERE id = ?", id);
    if (row.next()) start = row.real(0);
  });
  replaced.lock_ = Descriptor();
  if (!start) return std::nullopt;
  std::int64_t new_id = id;
  Descriptor lock;
  database_.transaction([&] {
    database_.script(kRunClocksTable);
    // This file may have an earlier copy of the run.
    database_.execute("DELETE FROM runs WHERE id = ? AND start_timestamp_seconds = ?", id, *start);
    if (database_.integer("SELECT 1 FROM runs WHERE id = ?", id) != 0)
      new_id = database_.integer("SELECT max(id) FROM runs") + 1;
    replaced.copy_run(id, database_, new_id);
    lock = folder_.try_lock(StateFolder::kLocks, new_id);
  });
  lock_ = std::move(lock);
  return find(new_id) ? std::optional(new_id) : std::nullopt;
}

void History::mark_killed(const std::optional<std::string>& boot_id) {
  for (RunResult& run : interrupted()) {
    const auto mark = StateFolder::outlived_mark(run);
    const bool in_this_boot = boot_id && run.board.boot_id == boot_id;
    if (run.board_restarted.has_value() || (!in_this_boot && !folder_.has(mark))) continue;
    folder_.append(mark, "");  // In case the disk is still full.
    run.board_restarted = false;
    database_.execute("UPDATE runs SET result = ? WHERE id = ?", run_json(run), run.id);
    folder_.remove(mark);
  }
}

void History::prune(const Retention& retention, const BoardTime& now) {
  const auto remove = [&](std::int64_t id) {
    if (!is_running(id))
      database_.execute("DELETE FROM runs WHERE id = ? AND id NOT IN (SELECT run FROM baselines)", id);
  };
  const auto all = saved_times();
  for (const auto id : aged_out(all, retention.seconds, now)) remove(id);
  for (auto saved = all.rbegin(); saved != all.rend() && database_.used_bytes() > retention.bytes; ++saved)
    remove(saved->id);
  if (database_.integer("PRAGMA freelist_count") == 0) return;
  database_.script("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(PASSIVE)");
}

std::string History::loss_of_baseline(const std::string& key) {
  const std::string what = key == kUnknownKey ? "its list of baselines: set each"
                                              : fmt::format("the baseline of `{}`: set it", shown_command_line(key));
  return fmt::format(
      "damage to the history took {} again with `jetwatt baseline RUN`, or go on without by `jetwatt baseline --clear "
      "lost`",
      what);
}

void History::set_baseline(std::int64_t id, const std::string& key) {
  database_.execute("INSERT OR REPLACE INTO baselines SELECT ?, id FROM runs WHERE id = ?", key, id);
  clear_baseline(kUnknownKey);
}

void History::clear_baseline(const std::string& key) {
  database_.execute("DELETE FROM baselines WHERE plan IN (?, ?)", key, std::string(kUnknownKey));
}

std::map<std::string, std::int64_t> History::baselines() {
  std::map<std::string, std::int64_t> found;
  for (auto rows = database_.query("SELECT plan, run FROM baselines"); rows.next();)
    found[rows.text(0)] = rows.integer(1);
  return found;
}

std::optional<StoredRun> History::find(std::int64_t id) {
  // The lock is asked first, so that a run that ends just now is not taken for one that died.
  const bool running = is_running(id);
  auto row = database_.query("SELECT finished, result FROM runs WHERE id = ?", id);
  if (!row.next()) return std::nullopt;
  using enum StoredRun::State;
  return StoredRun{id, row.integer(0) != 0 ? kFinished : running ? kRunning : kInterrupted, row.text(1)};
}

std::int64_t History::last_id() {
  std::int64_t last = 0;
  database_.unless_damaged([&] { last = database_.integer("SELECT seq FROM sqlite_sequence WHERE name = 'runs'"); });
  return last > 0 ? std::min(last, kAllNumbers.last) : kAllNumbers.last;
}

void History::for_each_run(const std::string& columns, const Database::VisitRow& visit) {
  database_.for_each_sound_row("SELECT -id, " + columns + " FROM runs WHERE id BETWEEN -?2 AND -?1 ORDER BY id DESC",
                               {-last_id(), -1}, visit);
}

std::vector<std::int64_t> History::newest(std::int64_t count, const std::optional<std::string>& plan) {
  std::vector<std::int64_t> ids;
  for_each_run("plan", [&](const Statement& row) {
    if (!plan || row.bytes(1) == *plan) ids.push_back(-row.integer(0));
    return std::ssize(ids) < count;
  });
  return ids;
}

std::vector<SavedTime> History::saved_times() {
  std::map<std::int64_t, SavedTime> clocks;
  const auto take_clock = [&](const Statement& row) {
    clocks[row.integer(0)] = {.at = {row.text(1), row.real(3)}, .boot_timestamp_seconds = row.real(2)};
    return true;
  };
  database_.unless_damaged([&] {
    if (database_.has_table("run_clocks"))
      database_.for_each_sound_row("SELECT * FROM run_clocks WHERE run BETWEEN ? AND ?", kAllNumbers, take_clock);
  });
  std::vector<SavedTime> all;
  for_each_run("saved_timestamp_seconds, finished, start_timestamp_seconds", [&](const Statement& row) {
    SavedTime& saved = all.emplace_back(clocks[-row.integer(0)]);
    saved.id = -row.integer(0);
    saved.at.timestamp_seconds = row.real(1);
    saved.finished = row.integer(2) != 0;
    saved.start_timestamp_seconds = row.real(3);
    return true;
  });
  return all;
}

std::vector<std::string> History::newest_plans(std::int64_t count) {
  std::vector<std::string> plans;
  for_each_run("plan", [&](const Statement& row) {
    add_once(plans, row.text(1));
    return std::ssize(plans) < count;
  });
  return plans;
}

std::vector<RunResult> History::interrupted() {
  std::vector<std::int64_t> unfinished;
  for_each_run("finished", [&](const Statement& row) {
    if (row.integer(1) == 0) unfinished.push_back(-row.integer(0));
    return true;
  });
  std::ranges::reverse(unfinished);
  std::vector<RunResult> runs;
  for (const auto id : unfinished) {
    std::optional<StoredRun> stored;
    database_.unless_damaged([&] { stored = find(id); });
    if (!stored || stored->state != StoredRun::State::kInterrupted) continue;
    if (auto run = stored->saved()) runs.push_back(std::move(*run));
  }
  return runs;
}

bool History::for_each_sample(std::int64_t id, const std::function<void(const Sample&)>& visit) {
  std::optional<SampleCodec> codec;
  std::int64_t position = 0;
  bool whole = true;
  const bool sound = database_.for_each_sound_row(samples_query(id), kAllNumbers, [&](const Statement& row) {
    // Read within the rows' snapshot, so that a running run has no channel that is not known.
    if (!codec && !database_.unless_damaged([&] { codec = stored_codec(database_, "run", id); })) return whole = false;
    if (std::exchange(position, row.integer(0)) + 1 != row.integer(0)) {
      whole = false;
      codec->start_afresh();
    }
    std::optional<Sample> sample;
    try {
      sample = codec->decode(row.bytes(1));
    } catch (const StoreError&) {
      whole = false;
      codec->start_afresh();
    }
    if (sample) visit(*sample);
    return true;
  });
  return whole && sound;
}

}  // namespace jetwatt
