#include <filesystem>

#include "api/file_shell/file_shell.h"
#include "api/public_access.h"
#include "api/session/script_runner.h"
#include "core/io/errno_class.h"
#include "core/text/utf8.h"
#include "osmia/sql_text.h"
#include "parser/mysql_dump.h"
#include "parser/parser.h"
#include "parser/passwords.h"

namespace osmia {

using engine::withPublicErrors;

void engine::throwPublicError(ErrorClass errorClass, const std::string& message) {
  const ErrorCodes codes = codesOf(errorClass);
  if (errorClass == ErrorClass::Cancelled) throw CancelledError(message, codes.name, codes.sqlState);
  throw Error(message, codes.name, codes.sqlState);
}

void engine::rethrowAsPublicError() {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const Cancelled& cancelled) {
    throwPublicError(ErrorClass::Cancelled, cancelled.what());
  } catch (const SqlError& error) {
    throwPublicError(error.errorClass(),
                     error.hint().empty() ? error.what() : fmt::format("{}\n  {}", error.what(), error.hint()));
  } catch (const std::bad_alloc&) {
    throwPublicError(ErrorClass::OutOfMemory,
                     "the system has run out of memory; a lower memory limit makes queries spill sooner");
  } catch (const std::filesystem::filesystem_error& error) {
    throwPublicError(errorClassOfErrno(error.code().value()), error.what());
  } catch (const std::exception& error) {
    throwPublicError(ErrorClass::Internal, error.what());
  }
}

Database::Database(const DatabaseOptions& options)
    : state_(withPublicErrors(
          [&] { return std::make_shared<engine::SharedState>(options, engine::FileSystem::local()); })) {}

Connection Database::connect() const {
  return Connection(withPublicErrors([&] { return std::make_shared<engine::Session>(state_); }));
}

Connection Database::connect(const GuestOptions& guest) const {
  return Connection(withPublicErrors([&] { return std::make_shared<engine::Session>(state_, guest); }));
}

size_t Database::memoryLimit() const { return state_->memory.limit(); }

Result Connection::execute(std::string_view sql) { return execute(sql, {}); }

Result Connection::execute(std::string_view sql, std::stop_token stop) {
  return engine::ScriptRunner(session_, {}, std::move(stop)).runForLastResult(sql);
}

void Connection::runScript(std::string_view sql, std::string_view name, const std::function<void(Result&)>& onResult,
                           const CommandHandler& onCommand) {
  engine::ScriptRunner(session_, onCommand).run(sql, name, onResult);
}

void Connection::runFile(const std::string& path, const std::function<void(Result&)>& onResult,
                         const CommandHandler& onCommand) {
  engine::ScriptRunner(session_, onCommand).runFile(path, onResult);
}

void Connection::setStatementHandler(StatementHandler handler) { session_->onStatement = std::move(handler); }
void Connection::setErrorHandler(ErrorHandler handler) { session_->onError = std::move(handler); }

int Connection::runFileCommand(const std::vector<std::string>& arguments, const FileCommandOutput& output) {
  int status = 0;
  engine::StatementRun::start(session_, engine::CancelWatch(*session_), nullptr, [&](engine::StatementScope& scope) {
    scope.context().refuseToGuest("run a command");
    status = engine::runFileShell(arguments, scope, output);
  });
  return status;
}

PreparedStatement Connection::prepare(std::string_view sql) {
  return {session_, engine::ScriptRunner(session_).parseOnly(sql)};
}

void Connection::set(std::string_view key, std::string_view value) {
  withPublicErrors([&] { session_->set(std::string(key), std::string(value)); });
}

void Connection::reset(std::string_view key) {
  withPublicErrors([&] { session_->reset(std::string(key)); });
}

std::optional<std::string> Connection::setting(std::string_view key) const {
  return withPublicErrors([&] { return session_->lookUp(key); });
}

std::string Connection::currentDatabase() const { return session_->currentDatabase; }
void Connection::setNoticeHandler(NoticeHandler handler) { session_->onNotice = std::move(handler); }
void Connection::cancel() noexcept { ++session_->cancellations; }
double Connection::progress() const { return session_->progress(); }

size_t PreparedStatement::parameterCount() const { return statement_->tree.parameterCount; }

Result PreparedStatement::execute(const std::vector<Parameter>& parameters) const {
  return engine::ScriptRunner(session_).runPrepared(statement_, parameters);
}

std::string_view version() { return OSMIA_VERSION; }

std::string quoteString(std::string_view text) { return engine::quoteString(text); }
std::string quoteName(std::string_view text) {
  return withPublicErrors([&] { return engine::quoteName(text); });
}
bool holdsMysqlDump(std::string_view text) { return engine::findMysqlDump(text).has_value(); }
std::string hidePasswords(std::string_view text) { return engine::hidePasswords(text); }
void appendValidUtf8(std::string& out, std::string_view text) { engine::appendValidUtf8(out, text); }
std::vector<std::string> sqlKeywords() { return engine::sqlKeywords(); }

bool isCompleteSql(std::string_view text) {
  auto statement = engine::findStatement(text, 0);
  while (statement && statement->isTerminated) statement = engine::findStatement(text, statement->end);
  return !statement;
}

}  // namespace osmia
