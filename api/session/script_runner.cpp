#include "api/session/script_runner.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "api/public_access.h"
#include "api/session/block_runner.h"
#include "api/session/parameters.h"
#include "api/session/session_parsing.h"
#include "api/statements/statements.h"
#include "core/base/ascii.h"
#include "core/io/errno_class.h"
#include "core/io/file_operations.h"
#include "core/runtime/guest.h"
#include "core/text/encoding.h"
#include "parser/mysql_dump.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kUnnamedScript = "<sql>";
constexpr size_t kDeepestSource = 32;

/// Freeing a tree recurses as deep as the tree is, so that too is left to a thread of the pool.
std::shared_ptr<ParsedStatement> newStatement(std::shared_ptr<const ScriptText> script, const StatementExtent& extent,
                                              std::shared_ptr<SharedState> database) {
  return {new ParsedStatement{std::move(script), extent}, [database = std::move(database)](ParsedStatement* statement) {
            try {
              database->threads.statements.start([statement] { delete statement; });
            } catch (const std::exception&) {
              delete statement;  // The system has no thread to give.
            }
          }};
}

/// The text of the command that stands where this statement was found, if it is one.
std::optional<std::string_view> commandAt(std::string_view script, const StatementExtent& extent) {
  const std::string_view rest = script.substr(extent.begin);
  if (rest.starts_with('.')) return rest.substr(0, rest.find('\n'));
  const std::string_view statement = rest.substr(0, extent.end - extent.begin);
  const std::string_view word = statement.substr(0, statement.find_last_not_of(" \t\n") + 1);
  const auto isWord = [&](std::string_view known) { return equalsIgnoreCase(word, known); };
  return isWord("quit") || isWord("exit") || isWord("help") ? std::optional(word) : std::nullopt;
}

std::string_view writtenStatement(std::string_view script, const StatementExtent& extent) {
  constexpr std::string_view kVertical = "\\G";
  const size_t end = extent.end + (script.substr(extent.end).starts_with(kVertical) ? kVertical.size() : 0);
  return script.substr(extent.begin, end - extent.begin);
}

std::string placeOf(const ScriptText& script, const StatementExtent& extent) {
  return fmt::format("{}:{}", script.name, 1 + std::count(script.text.data(), &script.text[extent.begin], '\n'));
}

bool isAlwaysUtc(std::string_view zoneName) {
  constexpr std::string_view kNames[] = {"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"};
  return std::ranges::count(kNames, zoneName) > 0;
}

}  // namespace

Result ScriptRunner::start(std::shared_ptr<const ParsedStatement> statement, StatementRun::Work work) const {
  return PublicAccess::wrap(StatementRun::start(session_, cancelWatch_, std::move(statement), std::move(work)));
}

std::shared_ptr<const ScriptText> ScriptRunner::decode(std::string_view bytes, std::string_view name,
                                                       bool mayBeDeclared) const {
  DumpSettings declared{.encoding = mayBeDeclared ? session_->lookUp("osmia.script.encoding").value_or("") : "",
                        .timeZone = session_->lookUp("osmia.dump.timeZone").value_or("")};
  // A dump is valid text only once its BLOBs have been respelt, so it is translated from its bytes. But a text with a
  // byte order mark, or in wide characters, has been through an editor or a shell, and what it says of itself is stale.
  const TextEncoding encoding = chooseEncoding(bytes, declared.encoding, name);
  std::string text;
  if (encoding.name.starts_with("UTF-16") || encoding.name.starts_with("UTF-32")) {
    text = decodeScript(bytes, declared.encoding, name);
    bytes = text;
    declared.encoding = kUtf8;
  } else if (encoding.markSize > 0) {
    bytes.remove_prefix(encoding.markSize);
    declared.encoding = kUtf8;
  }
  if (findMysqlDump(bytes) || looksLikeDumpedRows(bytes)) {
    const bool isInUtc = isAlwaysUtc(session_->lookUp("spark.sql.session.timeZone").value_or(TimeZone::local().name()));
    text = decodeScript(translateMysqlDump(bytes, declared, isInUtc, name), kUtf8, name);
  } else {
    text = decodeScript(bytes, declared.encoding, name);
  }
  return std::make_shared<ScriptText>(ScriptText{std::string(name), std::move(text)});
}

/// As a stream, since a script may come from a pipe.
std::shared_ptr<const ScriptText> ScriptRunner::readFile(const std::string& path) const {
  const std::ifstream file(path, std::ios::binary);
  if (const int cause = errno; !file)
    throw SqlError(errorClassOfErrno(cause), "cannot open `{}`: {}", path, std::strerror(cause));
  if (const auto info = session_->shared->files.info(path); info && info->isDirectory)
    throw SqlError("`{}` is a folder, not a script", path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return decode(bytes.view(), path, true);
}

Result ScriptRunner::runBlock(const std::shared_ptr<const ScriptText>& script, size_t begin) {
  const auto startPart = [&](Span span, const BlockRunner::Work& work) {
    const auto part = newStatement(script, {begin + span.begin, begin + span.end, true}, session_->shared);
    return start(part, [part, work](StatementScope& scope) { work(*part, scope); });
  };
  const std::string_view text = std::string_view(script->text).substr(begin);
  block::Block outermost;
  try {
    outermost = parseBlock(text);
  } catch (const SqlError& error) {
    ParsedStatement rest{script, {begin, script->text.size(), false}};
    rest.expand([](std::string_view) { return std::nullopt; });
    throwPublicError(error.errorClass(), rest.describe(error));
  }
  return BlockRunner(*session_, startPart).run(outermost);
}

void ScriptRunner::runStatementAt(const std::shared_ptr<const ScriptText>& script, const StatementExtent& extent,
                                  bool isLast, const OnEachResult& onResult) {
  if (onStatement_ && !onStatement_(writtenStatement(script->text, extent))) return;
  if (startsBlock(std::string_view(script->text).substr(extent.begin))) {
    Result last = runBlock(script, extent.begin);
    return onResult(last, isLast);
  }
  const auto statement = newStatement(script, extent, session_->shared);
  std::shared_ptr<const ScriptText> sourced;
  Result result = start(statement, [this, statement, &sourced](StatementScope& scope) {
    parseInSession(*statement, scope);
    const auto* source = std::get_if<ast::Source>(&statement->tree.node);
    if (source == nullptr) return runStatement(statement->tree, scope);
    if (sourceDepth_ == kDeepestSource)
      throw SqlError(ErrorClass::LimitExceeded, "SOURCE is nested more than {} deep", kDeepestSource);
    const StatementContext& context = scope.context();
    sourced =
        readFile(context.guest() != nullptr ? context.guest()->admit(absolutePathOf(source->path)) : source->path);
  });
  if (!sourced) return onResult(result, isLast);
  ScriptRunner inner = *this;
  ++inner.sourceDepth_;
  inner.runStatements(sourced, [&](Result& each, bool isLastThere) { onResult(each, isLastThere && isLast); });
}

void ScriptRunner::runStatements(const std::shared_ptr<const ScriptText>& script, const OnEachResult& onResult) {
  for (auto next = findStatement(script->text, 0); next;) {
    const StatementExtent extent = *next;
    const auto command = onCommand_ ? commandAt(script->text, extent) : std::nullopt;
    next = findStatement(script->text, command ? extent.begin + command->size() : extent.end);
    try {
      if (command) {
        onCommand_(*command, placeOf(*script, extent));
      } else {
        runStatementAt(script, extent, !next, onResult);
      }
    } catch (const CancelledError&) {
      throw;
    } catch (const Error& error) {
      if (!onError_) throw;
      onError_(error, placeOf(*script, extent));
    }
  }
}

void ScriptRunner::runWithHandlers(const std::shared_ptr<const ScriptText>& script, const OnResult& onResult) {
  onStatement_ = session_->onStatement;
  onError_ = session_->onError;
  runStatements(script, [&](Result& result, bool) {
    if (onResult) onResult(result);
  });
}

void ScriptRunner::run(std::string_view sql, std::string_view name, const OnResult& onResult) {
  runWithHandlers(withPublicErrors([&] { return decode(sql, name, false); }), onResult);
}

void ScriptRunner::runFile(const std::string& path, const OnResult& onResult) {
  runWithHandlers(withPublicErrors([&] { return readFile(path); }), onResult);
}

Result ScriptRunner::runForLastResult(std::string_view sql) {
  std::optional<Result> last;
  runStatements(withPublicErrors([&] { return decode(sql, kUnnamedScript, false); }), [&](Result& result, bool isLast) {
    if (isLast) {
      last = std::move(result);
      return;
    }
    while (result.next()) continue;
    session_->warningsForNextStatement = result.warnings();
  });
  return last ? std::move(*last) : start(nullptr, [](StatementScope&) {});
}

std::string ScriptRunner::expandOnly(std::string_view sql) {
  const auto script = std::make_shared<ScriptText>(ScriptText{std::string(kUnnamedScript), std::string(sql)});
  const auto statement = newStatement(script, {0, sql.size(), false}, session_->shared);
  start(statement, [statement](StatementScope& scope) {
    if (!expandInSession(*statement, scope).empty()) parseInSession(*statement, scope);
  });
  return statement->expanded->text();
}

std::shared_ptr<const ParsedStatement> ScriptRunner::parseOnly(std::string_view sql) {
  const auto script = withPublicErrors([&] { return decode(sql, kUnnamedScript, false); });
  const std::optional<StatementExtent> extent = findStatement(script->text, 0);
  if (!extent || findStatement(script->text, extent->end)) throw Error("exactly one statement can be prepared");
  auto statement = newStatement(script, *extent, session_->shared);
  start(statement, [statement](StatementScope& scope) { parseInSession(*statement, scope); });
  return statement;
}

Result ScriptRunner::runPrepared(const std::shared_ptr<const ParsedStatement>& statement,
                                 const std::vector<Parameter>& parameters) {
  if (parameters.size() != statement->tree.parameterCount) {
    throw Error(fmt::format("the statement has {} parameter(s), but {} were given", statement->tree.parameterCount,
                            parameters.size()));
  }
  return start(statement, [statement, parameters](StatementScope& scope) {
    for (const Parameter& parameter : parameters)
      scope.parameters.push_back(parameterValue(parameter, scope.context()));
    runStatement(statement->tree, scope);
  });
}

}  // namespace osmia::engine
