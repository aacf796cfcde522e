#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace jetwatt {

class StoreError : public std::runtime_error {
 public:
  StoreError(const std::string& message, bool damaged) : std::runtime_error(message), damaged_(damaged) {}
  bool damaged() const { return damaged_; }

 private:
  bool damaged_;
};

using Bytes = std::vector<std::uint8_t>;

class Statement {
 public:
  Statement(sqlite3* database, const char* sql);

  // Binds the next parameter.
  void bind(std::int64_t value);
  void bind(double value);
  void bind(const std::string& value);
  void bind(const Bytes& value);
  template <class Value>
  void bind(const std::optional<Value>& value) {
    if (value) return bind(*value);
    ++bound_;  // It stays NULL.
  }

  // Moves to the next row, if there is one.
  bool next();
  std::int64_t integer(int column) const;
  double real(int column) const;
  std::string text(int column) const;
  // Valid until the next row.
  std::string_view bytes(int column) const;

 private:
  sqlite3* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
};

// Version 1 of a database.
struct Schema {
  const char* settings;  // For each connection.
  const char* layout;    // For a new file, before its tables.
  const char* tables;
  const char* remedy;                // For a file of a newer version, other than to upgrade.
  bool checkpoint_on_close = false;  // Otherwise closing leaves the file as it was.
};

// A database in a SharedFolder. Every failure is a StoreError or a FolderError that names the file.
class Database {
 public:
  // Creates the file if there is none, and opens for reading only where it cannot be written.
  explicit Database(const std::string& path);

  // Creates the tables if there are none. A file of a newer version is refused untouched.
  void use_schema(const Schema& schema);
  void switch_to_wal();
  void script(const char* sql);

  template <class... Values>
  Statement query(const char* sql, const Values&... values) {
    Statement statement(database_.get(), sql);
    (statement.bind(values), ...);
    return statement;
  }

  template <class... Values>
  void execute(const char* sql, const Values&... values) {
    for (auto statement = query(sql, values...); statement.next();) {
    }
  }

  // The first column of the first row, or 0.
  template <class... Values>
  std::int64_t integer(const char* sql, const Values&... values) {
    auto statement = query(sql, values...);
    return statement.next() ? statement.integer(0) : 0;
  }

  // Runs `work` as one write transaction.
  void transaction(const std::function<void()>& work);

  std::int64_t last_row_id() { return integer("SELECT last_insert_rowid()"); }
  // Without the free pages.
  double used_bytes();

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace jetwatt
