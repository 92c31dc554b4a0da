#pragma once

#include <functional>
#include <stop_token>
#include <variant>

#include "osmia/result.h"

// Osmia as a library:
//
//   osmia::Database database({.warehouse = "shop"});
//   osmia::Connection connection = database.connect();
//   osmia::Result result = connection.execute("SELECT area, count(*) FROM clicks GROUP BY area");
//   while (const auto batch = result.next()) { ... }
//
// Every failure is an osmia::Error. Connections, statements and results keep their database open, so they may be
// destroyed in any order.

struct OsmiaFunction;

namespace osmia {

namespace engine {
class Session;
struct SharedState;
struct ParsedStatement;
}  // namespace engine

/// A DECIMAL, DATE or TIMESTAMP as it is written, such as `-12.50` or `2024-05-01 08:30:00`, or the bytes of a BINARY.
struct TypedText {
  TypeKind kind;
  std::string text;
};

/// The value of a `?`. It is never read as SQL.
using Parameter = std::variant<std::nullptr_t, bool, int64_t, double, std::string, TypedText>;

/// Takes what a script says to the program that runs it: a line that starts with a dot where a statement could start,
/// or `quit`, `exit` or `help`. `place` is as in `job.sql:12`.
using CommandHandler = std::function<void(std::string_view command, std::string_view place)>;

/// Takes what a statement has to say while it is still running: that it has waited for another for a second, or must
/// run again. It is called on the thread that waits for the statement.
using NoticeHandler = std::function<void(const std::string& notice)>;

/// Sees each statement of a script before it runs, as it is written and with any `\G` that ends it. Returns whether it
/// is to run.
using StatementHandler = std::function<bool(std::string_view text)>;

/// Takes the error of the statement at `place`. The script goes on unless this throws.
using ErrorHandler = std::function<void(const Error& error, std::string_view place)>;

/// Where a command of `hadoop fs` prints. They are called on another thread, while the caller's waits.
struct FileCommandOutput {
  std::function<void(std::string_view bytes)> onOutput;
  std::function<void(std::string_view line)> onError;
};

/// One statement, parsed once. It runs on the connection that prepared it, and counts as a use of that connection.
class OSMIA_API PreparedStatement {
 public:
  size_t parameterCount() const;
  Result execute(const std::vector<Parameter>& parameters = {}) const;

 private:
  friend class Connection;
  PreparedStatement(std::shared_ptr<engine::Session> session, std::shared_ptr<const engine::ParsedStatement> statement)
      : session_(std::move(session)), statement_(std::move(statement)) {}
  std::shared_ptr<engine::Session> session_;
  std::shared_ptr<const engine::ParsedStatement> statement_;
};

/// Has its own current database, settings, variables, and temporary tables, views and functions. For one thread at a
/// time, but for cancel() and progress(). A result that is still being read keeps the data that it began with.
class OSMIA_API Connection {
 public:
  Connection(Connection&&) noexcept = default;
  Connection& operator=(Connection&&) noexcept = default;

  /// Runs statements separated by semicolons, and returns the result of the last, with the warnings of all. Stops at
  /// the first error.
  Result execute(std::string_view sql);
  /// A request to stop acts as cancel() does, but on this call and its result alone.
  Result execute(std::string_view sql, std::stop_token stop);

  /// The same, but hands each statement's result to `onResult`; rows that it leaves unread are not computed. `name`
  /// stands for the script in errors. Without `onCommand`, a command is a syntax error.
  void runScript(std::string_view sql, std::string_view name, const std::function<void(Result&)>& onResult,
                 const CommandHandler& onCommand = {});
  void runFile(const std::string& path, const std::function<void(Result&)>& onResult,
               const CommandHandler& onCommand = {});

  /// Both hold for runScript() and runFile(). An empty handler removes the one before.
  void setStatementHandler(StatementHandler handler);
  void setErrorHandler(ErrorHandler handler);

  /// Runs `hadoop fs` with arguments such as {"-ls", "/data"}, and returns its exit status.
  int runFileCommand(const std::vector<std::string>& arguments, const FileCommandOutput& output);

  /// Variables are expanded now, and names looked up at each execution.
  PreparedStatement prepare(std::string_view sql);

  /// As SET does, so `hivevar:day` sets a variable.
  void set(std::string_view key, std::string_view value);
  /// As RESET does.
  void reset(std::string_view key);
  std::optional<std::string> setting(std::string_view key) const;
  std::string currentDatabase() const;

  /// Without a handler, notices are among the statement's warnings.
  void setNoticeHandler(NoticeHandler handler);

  /// Makes the running statement, and any script that it is part of, end with a CancelledError. Does nothing to later
  /// calls. It may be called from any thread, and from a signal handler.
  void cancel() noexcept;
  /// How much of its input the running statement has read, from 0 to 1. From any thread.
  double progress() const;

 private:
  friend class Database;
  friend struct engine::PublicAccess;
  explicit Connection(std::shared_ptr<engine::Session> session) : session_(std::move(session)) {}
  std::shared_ptr<engine::Session> session_;
};

struct DatabaseOptions {
  /// The folder that keeps tables, views and functions; it is created if missing, and other processes may share it.
  /// If it is empty, nothing outlives the database.
  std::string warehouse = {};
  /// 0 for every core that the process may use.
  size_t threads = 0;
  /// As in `4GB`; at least 64MB. Empty for 80% of the memory that the process may use.
  std::string memoryLimit = {};
  /// Whether SQL may load libraries and jars, and run scripts and commands. Database::addFunction() works either way.
  bool allowPlugins = true;
  /// Those that each connection starts with, and that RESET brings back.
  std::vector<std::pair<std::string, std::string>> settings = {};
  /// Statements are then only checked, against a copy of the catalog that goes with the database. They read and write
  /// no rows or files, and start no program.
  bool isDryRun = false;
};

/// Somebody who sends SQL to the program, but must not get its owner's rights to the machine. A guest uses the tables
/// and functions that the owner has declared, but cannot read the environment or the owner's secret settings, start a
/// program, load a library or jar, name a host, or change a limit or how a store is reached.
struct GuestOptions {
  /// What current_user() gives.
  std::string name = "guest";
  /// Whether only the connection's own temporary tables, views and functions can change.
  bool isReadOnly = false;
  /// The folders, on this machine or in a store, that paths in statements may lead to.
  std::vector<std::string> allowedPaths = {};
  /// Local files and folders that stay closed even there. The warehouse always does.
  std::vector<std::string> hiddenPaths = {};
};

/// Safe to use from any threads. Copies are the same database.
class OSMIA_API Database {
 public:
  explicit Database(const DatabaseOptions& options = {});

  Connection connect() const;
  Connection connect(const GuestOptions& guest) const;

  /// In bytes.
  size_t memoryLimit() const;

  /// Adds a function, or a further overload of one, for the later statements of all connections. It is made by
  /// scalar(), aggregate() or generator() of osmia/plugin.h.
  void addFunction(const OsmiaFunction& function) const;

 private:
  friend struct engine::PublicAccess;
  std::shared_ptr<engine::SharedState> state_;
};

/// As in `1.2.3`.
OSMIA_API std::string_view version();

}  // namespace osmia
