#include "daemon/store/history/history.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <filesystem>

#include "daemon/model/time.hpp"

namespace jetwatt {
namespace {

constexpr const char* kSchema = R"(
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

bool History::exists_in(const std::string& state_dir) {
  return access(path_in(state_dir).c_str(), F_OK) == 0 || errno == EACCES;
}

History::History(const std::string& state_dir)
    : running_(state_dir + "/history.lock"), database_(create_shared(path_in(state_dir))) {
  const auto version = database_.integer("PRAGMA user_version");
  if (version > kSchemaVersion) {
    throw StoreError(
        fmt::format("{} has schema {}, and this jetwatt knows {}: upgrade jetwatt, or use another --state-dir",
                    path_in(state_dir), version, kSchemaVersion),
        false);
  }
  database_.script(
      "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 0; PRAGMA cache_size = -512");
  database_.checkpoint_on_close(true);
  if (version != kSchemaVersion) {
    database_.script("PRAGMA auto_vacuum = INCREMENTAL");
    database_.switch_to_wal();
    database_.transaction([&] {
      if (database_.integer("PRAGMA user_version") == 0) database_.script(kSchema);
    });
  }
  share_side_files(path_in(state_dir));
}

std::int64_t History::begin_run(const std::string& plan, double timestamp_seconds, const std::string& json) {
  std::int64_t id = 0;
  database_.transaction([&] {
    database_.execute("INSERT INTO runs (plan, start_timestamp_seconds, result) VALUES (?, ?, ?)", plan,
                      timestamp_seconds, json);
    id = database_.last_row_id();
    running_.try_lock(id);
  });
  own_.insert(id);
  return id;
}

void History::append(std::int64_t id, const std::vector<Sample>& samples) {
  // Only a commit puts the encoder back, so the row after a lost one starts afresh.
  auto kept = encoders_.extract(id);
  SampleCodec codec = kept ? std::move(kept.mapped()) : SampleCodec(channels(id));
  database_.transaction([&] {
    const auto& known = codec.channels();
    const std::size_t stored = known.size();
    auto position = database_.integer("SELECT max(position) FROM samples WHERE run = ?", id);
    for (const auto& sample : samples) {
      database_.execute("INSERT INTO samples VALUES (?, ?, ?)", id, ++position, codec.encode(sample));
    }
    for (std::size_t i = stored; i < known.size(); ++i) {
      database_.execute("INSERT INTO channels VALUES (?, ?, ?, ?, ?)", id, static_cast<std::int64_t>(i), known[i].kind,
                        known[i].name, known[i].resolution);
    }
  });
  encoders_.emplace(id, std::move(codec));
}

void History::save_run(std::int64_t id, const std::string& json, bool finished) {
  database_.execute("UPDATE runs SET result = ?, finished = ?, saved_timestamp_seconds = strftime('%s') WHERE id = ?",
                    json, std::int64_t{finished ? 1 : 0}, id);
  if (finished) own_.erase(id);
}

void History::discard_run(std::int64_t id) {
  database_.execute("DELETE FROM runs WHERE id = ?", id);
  own_.erase(id);
  encoders_.erase(id);
  database_.script("PRAGMA incremental_vacuum");
}

void History::prune(const Retention& retention, double now_timestamp_seconds) {
  const auto remove = [&](std::int64_t id) {
    if (own_.contains(id) || running_.locked_by_another(id)) return;
    database_.execute("DELETE FROM runs WHERE id = ? AND id NOT IN (SELECT run FROM baselines)", id);
  };
  const auto too_large = [&] {
    const auto pages = database_.integer("PRAGMA page_count") - database_.integer("PRAGMA freelist_count");
    return static_cast<double>(pages * database_.integer("PRAGMA page_size")) > retention.bytes;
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
    if (!too_large()) break;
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
  const bool running = running_.locked_by_another(id);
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

std::vector<std::int64_t> History::unfinished() {
  return ids(database_.query("SELECT id FROM runs WHERE finished = 0 ORDER BY id"));
}

std::vector<StoredChannel> History::channels(std::int64_t id) {
  std::vector<StoredChannel> found;
  auto rows = database_.query("SELECT kind, name, resolution FROM channels WHERE run = ? ORDER BY position", id);
  while (rows.next()) found.push_back({rows.text(0), rows.text(1), rows.real(2)});
  return found;
}

void History::for_each_sample(std::int64_t id, const std::function<void(const Sample&)>& visit) {
  auto rows = database_.query("SELECT bytes FROM samples WHERE run = ? ORDER BY position", id);
  if (!rows.next()) return;
  // Read within the rows' snapshot, so that a running run has no channel that is not known.
  SampleCodec codec(channels(id));
  do {
    visit(codec.decode(rows.bytes(0)));
  } while (rows.next());
}

}  // namespace jetwatt
