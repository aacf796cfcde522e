#include "daemon/store/sqlite.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <cstring>
#include <filesystem>

#include "daemon/os/shared_folder.hpp"

namespace jetwatt {
namespace {

constexpr int kLongestBusyMilliseconds = 2000;

void check(sqlite3* database, int status) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const char* file = sqlite3_db_filename(database, "main");
  throw StoreError(fmt::format("{}: {}", file != nullptr ? file : "the history", sqlite3_errmsg(database)),
                   status == SQLITE_CORRUPT || status == SQLITE_NOTADB);
}

// SQLite's open(), through which its side files follow the folder's rules too. It reaches a database's files with
// O_NOFOLLOW, and its temporary files with O_EXCL.
int open_for_sqlite(const char* path, int flags, int mode) {
  if ((flags & O_NOFOLLOW) == 0 || (flags & O_EXCL) != 0) return open(path, flags, mode);
  try {
    const std::filesystem::path file(path);
    return SharedFolder(file.parent_path()).open(file.filename(), flags).release();
  } catch (const FolderError& error) {
    errno = error.number;
    return -1;
  }
}

// SQLite refuses a link anywhere in the path, so that of the folder is resolved first.
std::unique_ptr<sqlite3, int (*)(sqlite3*)> open_connection(const SharedFolder& folder, const std::string& name) {
  static sqlite3_vfs* const files = sqlite3_vfs_find(nullptr);
  [[maybe_unused]] static const int replaced =
      files->xSetSystemCall(files, "open", reinterpret_cast<sqlite3_syscall_ptr>(open_for_sqlite));
  const auto path = std::filesystem::canonical(folder.path()) / name;
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOFOLLOW, nullptr);
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection(opened, sqlite3_close_v2);
  if (status != SQLITE_OK) {
    throw StoreError(fmt::format("cannot open {}: {}", path.string(), std::strerror(sqlite3_system_errno(opened))),
                     false);
  }
  sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  return connection;
}

}  // namespace

Statement::Statement(sqlite3* database, const char* sql) : database_(database), statement_(nullptr, sqlite3_finalize) {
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

Database::Database(const std::string& path) : database_(nullptr, sqlite3_close_v2) {
  const SharedFolder folder(std::filesystem::absolute(path).parent_path());
  const std::string name = std::filesystem::path(path).filename();
  // SQLite would not say what is wrong with a file. Closing any other kind of descriptor would drop its locks.
  for (const char* suffix : {"", "-wal", "-shm", "-journal"}) folder.open(name + suffix, O_PATH);
  if (!folder.has(name)) folder.append(name, "");
  // An outsider may have the index of the log open already, and could lock it. It holds no data, so a connection that
  // has the database to itself deletes it.
  if (folder.is_open_to_outsiders(name + "-shm")) {
    const auto alone = open_connection(folder, name);
    const char* const sql = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version";
    if (sqlite3_exec(alone.get(), sql, nullptr, nullptr, nullptr) == SQLITE_OK) folder.remove(name + "-shm");
  }
  database_ = open_connection(folder, name);
  sqlite3_busy_timeout(database_.get(), kLongestBusyMilliseconds);
  // On a read-only disk, a WAL database can be opened only while its side files exist.
  int keep = 1;
  sqlite3_file_control(database_.get(), "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
}

void Database::use_schema(const Schema& schema) {
  const auto version = integer("PRAGMA user_version");
  if (version > 1) {
    throw StoreError(fmt::format("{} has schema {}, and this jetwatt knows 1: upgrade jetwatt, or {}",
                                 sqlite3_db_filename(database_.get(), "main"), version, schema.remedy),
                     false);
  }
  script(schema.settings);
  sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, schema.checkpoint_on_close ? 0 : 1, nullptr);
  if (version == 1) return;
  script(schema.layout);
  switch_to_wal();
  transaction([&] {
    if (integer("PRAGMA user_version") == 0) script(schema.tables);
  });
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

void Database::transaction(const std::function<void()>& work) {
  script("BEGIN IMMEDIATE");
  try {
    work();
    script("COMMIT");
  } catch (...) {
    // Some errors have rolled back already, and then this fails harmlessly.
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

double Database::used_bytes() {
  const auto pages = integer("PRAGMA page_count") - integer("PRAGMA freelist_count");
  return static_cast<double>(pages * integer("PRAGMA page_size"));
}

}  // namespace jetwatt
