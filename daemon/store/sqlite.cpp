#include "daemon/store/sqlite.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <sys/stat.h>
#include <unistd.h>
#include <chrono>
#include <ctime>
#include <filesystem>

#include "daemon/os/shared_file.hpp"

namespace jetwatt {
namespace {

constexpr int kLongestBusyMilliseconds = 2000;

void check(sqlite3* database, int status) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const char* file = sqlite3_db_filename(database, "main");
  throw StoreError(fmt::format("{}: {}", file != nullptr ? file : "the history", sqlite3_errmsg(database)),
                   status == SQLITE_CORRUPT || status == SQLITE_NOTADB);
}

}  // namespace

void Statement::Finalize::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

Statement::Statement(sqlite3* database, const char* sql) : database_(database) {
  sqlite3_stmt* statement = nullptr;
  check(database_, sqlite3_prepare_v2(database_, sql, -1, &statement, nullptr));
  statement_.reset(statement);
}

void Statement::bind(std::int64_t value) {
  check(database_, sqlite3_bind_int64(statement_.get(), ++bound_, value));
}

void Statement::bind(double value) {
  check(database_, sqlite3_bind_double(statement_.get(), ++bound_, value));
}

void Statement::bind(const std::string& value) {
  check(database_,
        sqlite3_bind_text64(statement_.get(), ++bound_, value.data(), value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(const Bytes& value) {
  check(database_, sqlite3_bind_blob64(statement_.get(), ++bound_, value.data(), value.size(), SQLITE_TRANSIENT));
}

bool Statement::next() {
  const int status = sqlite3_step(statement_.get());
  check(database_, status);
  return status == SQLITE_ROW;
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

double Statement::real(int column) const {
  return sqlite3_column_double(statement_.get(), column);
}

std::string Statement::text(int column) const {
  return std::string(bytes(column));
}

std::string_view Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data != nullptr ? data : "", static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Database::Close::operator()(sqlite3* database) const {
  sqlite3_close_v2(database);
}

Database::Database(const std::string& path) {
  sqlite3* database = nullptr;
  // The folder may lie behind a link. The file may not be one: others can write to the folder, and this may be root.
  const std::filesystem::path file(path);
  const auto resolved =
      std::filesystem::weakly_canonical(std::filesystem::absolute(file).parent_path()) / file.filename();
  const int status =
      sqlite3_open_v2(resolved.c_str(), &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOFOLLOW, nullptr);
  database_.reset(database);
  if (status != SQLITE_OK) {
    const bool link = std::filesystem::is_symlink(resolved);
    throw StoreError(
        fmt::format("{}: {}", path,
                    link ? "it is a link, which is not followed: use --state-dir" : sqlite3_errstr(status)),
        false);
  }
  checkpoint_on_close(false);
  sqlite3_busy_timeout(database, kLongestBusyMilliseconds);
  // A user who may read but not write can open a WAL database only while its side files exist.
  int keep = 1;
  sqlite3_file_control(database, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
}

void Database::checkpoint_on_close(bool wanted) {
  sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, wanted ? 0 : 1, nullptr);
}

// The switch turns a read lock into a write lock, for which SQLite never waits, whatever the busy timeout.
void Database::switch_to_wal() {
  constexpr int kPauseMilliseconds = 10;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(kLongestBusyMilliseconds);
  for (;;) {
    const int status = sqlite3_exec(database_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
    if (status != SQLITE_BUSY || std::chrono::steady_clock::now() >= deadline) return check(database_.get(), status);
    sqlite3_sleep(kPauseMilliseconds);
  }
}

void Database::script(const char* sql) {
  check(database_.get(), sqlite3_exec(database_.get(), sql, nullptr, nullptr, nullptr));
}

void Database::roll_back() {
  // Some errors have rolled back already, and then this fails harmlessly.
  sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

std::int64_t Database::last_row_id() const {
  return sqlite3_last_insert_rowid(database_.get());
}

// Closing any descriptor of the file would drop SQLite's locks on it, so an existing file is left to SQLite alone.
std::string create_shared(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) const SharedFile file(path);
  return path;
}

// SQLite gives its side files the database's mode, but its group only when root creates them.
void share_side_files(const std::string& path) {
  struct stat folder {};
  if (geteuid() == 0 || stat(std::filesystem::path(path).parent_path().c_str(), &folder) != 0) return;
  for (const char* suffix : {"-wal", "-shm"}) {
    [[maybe_unused]] const int ignored = lchown((path + suffix).c_str(), geteuid(), folder.st_gid);
  }
}

std::string set_aside(const std::string& path) {
  std::string aside;
  for (auto stamp = std::time(nullptr); aside.empty() || std::filesystem::exists(aside); ++stamp) {
    aside = fmt::format("{}-damaged-{}.db", std::filesystem::path(path).replace_extension().string(), stamp);
  }
  // The log goes first: a new database must never meet it.
  std::error_code absent;
  for (const char* suffix : {"-wal", "-shm"}) std::filesystem::rename(path + suffix, aside + suffix, absent);
  std::filesystem::rename(path, aside);
  return aside;
}

}  // namespace jetwatt
