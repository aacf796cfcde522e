#include "daemon/store/history/history.hpp"

#include "daemon/model/run_json.hpp"
#include "daemon/model/time.hpp"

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

std::vector<std::int64_t> ids(Statement rows) {
  std::vector<std::int64_t> found;
  while (rows.next()) found.push_back(rows.integer(0));
  return found;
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
      database_.execute("INSERT INTO samples VALUES (?, ?, ?)", id, ++position, codec.encode(sample));
    }
    store_new_channels(database_, id, codec, known);
  });
  encoder_ = std::move(codec);
}

void History::save_run(std::int64_t id, const std::string& json, bool finished) {
  database_.execute("UPDATE runs SET result = ?, finished = ?, saved_timestamp_seconds = strftime('%s') WHERE id = ?",
                    json, std::int64_t{finished ? 1 : 0}, id);
  if (finished) lock_ = Descriptor();
}

void History::discard_run(std::int64_t id) {
  database_.execute("DELETE FROM runs WHERE id = ?", id);
  database_.script("PRAGMA incremental_vacuum");
}

void History::mark_killed(const std::optional<std::string>& boot_id) {
  for (RunResult& run : interrupted()) {
    const auto mark = StateFolder::outlived_mark(run);
    const bool in_this_boot = boot_id && run.board.boot_id == boot_id;
    if (run.board_restarted.has_value() || (!in_this_boot && !folder_.has(mark))) continue;
    folder_.append(mark, "");  // In case the disk is still full.
    run.board_restarted = false;
    save_run(run.id.value_or(0), run_json(run), false);
    folder_.remove(mark);
  }
}

void History::prune(const Retention& retention, double now_timestamp_seconds) {
  const auto remove = [&](std::int64_t id) {
    if (!is_running(id))
      database_.execute("DELETE FROM runs WHERE id = ? AND id NOT IN (SELECT run FROM baselines)", id);
  };
  // At most ten runs are deleted for their age in one call, so that a clock that jumps years ahead cannot empty the
  // history.
  constexpr std::int64_t kMostAgedOut = 10;
  for (const auto id :
       ids(database_.query("SELECT id FROM runs WHERE saved_timestamp_seconds BETWEEN ? AND ? "
                           "AND id NOT IN (SELECT run FROM baselines) ORDER BY id LIMIT ?",
                           kEarliestRealTimestamp, now_timestamp_seconds - retention.seconds, kMostAgedOut))) {
    remove(id);
  }
  for (const auto id : ids(database_.query("SELECT id FROM runs ORDER BY id"))) {
    if (database_.used_bytes() <= retention.bytes) break;
    remove(id);
  }
  if (database_.integer("PRAGMA freelist_count") == 0) return;
  database_.script("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(PASSIVE)");
}

void History::set_baseline(std::int64_t id, const std::string& key) {
  database_.execute("INSERT OR REPLACE INTO baselines SELECT ?, id FROM runs WHERE id = ?", key, id);
}

void History::clear_baseline(const std::string& key) {
  database_.execute("DELETE FROM baselines WHERE plan = ?", key);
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

std::vector<std::int64_t> History::newest(std::int64_t count, const std::optional<std::string>& plan) {
  return ids(
      database_.query("SELECT id FROM runs WHERE ?1 IS NULL OR plan = ?1 ORDER BY id DESC LIMIT ?2", plan, count));
}

std::vector<std::int64_t> History::saved_since(double timestamp_seconds, std::int64_t count) {
  return ids(database_.query(
      "SELECT id FROM runs WHERE saved_timestamp_seconds NOT BETWEEN ? AND ? OR finished = 0 ORDER BY id DESC LIMIT ?",
      kEarliestRealTimestamp, timestamp_seconds - 1, count));
}

std::vector<std::string> History::newest_plans(std::int64_t count) {
  std::vector<std::string> plans;
  auto rows = database_.query("SELECT plan FROM runs GROUP BY plan ORDER BY max(id) DESC LIMIT ?", count);
  while (rows.next()) plans.push_back(rows.text(0));
  return plans;
}

std::vector<RunResult> History::interrupted() {
  std::vector<RunResult> runs;
  for (const auto id : ids(database_.query("SELECT id FROM runs WHERE finished = 0 ORDER BY id"))) {
    const auto stored = find(id);
    if (!stored || stored->state != StoredRun::State::kInterrupted) continue;
    if (auto run = stored->saved()) runs.push_back(std::move(*run));
  }
  return runs;
}

void History::for_each_sample(std::int64_t id, const std::function<void(const Sample&)>& visit) {
  auto rows = database_.query("SELECT bytes FROM samples WHERE run = ? ORDER BY position", id);
  if (!rows.next()) return;
  // Read within the rows' snapshot, so that a running run has no channel that is not known.
  SampleCodec codec = stored_codec(database_, "run", id);
  do {
    visit(codec.decode(rows.bytes(0)));
  } while (rows.next());
}

}  // namespace jetwatt
