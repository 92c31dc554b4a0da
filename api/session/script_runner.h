#pragma once

#include "api/session/statement_run.h"

namespace osmia::engine {

/// One call of the user's that runs SQL: it cuts scripts into statements, follows SOURCE, and ends at a cancellation.
class ScriptRunner {
 public:
  using OnResult = std::function<void(Result&)>;

  explicit ScriptRunner(std::shared_ptr<Session> session, CommandHandler onCommand = {}, std::stop_token stop = {})
      : session_(std::move(session)), onCommand_(std::move(onCommand)), cancelWatch_(*session_, std::move(stop)) {}

  void run(std::string_view sql, std::string_view name, const OnResult& onResult);
  void runFile(const std::string& path, const OnResult& onResult);
  Result runForLastResult(std::string_view sql);

  std::shared_ptr<const ScriptText> readFile(const std::string& path) const;
  /// One statement with its variables replaced. It is parsed only if one is not set, to learn whether that matters.
  std::string expandOnly(std::string_view sql);
  std::shared_ptr<const ParsedStatement> parseOnly(std::string_view sql);
  Result runPrepared(const std::shared_ptr<const ParsedStatement>& statement, const std::vector<Parameter>& parameters);

 private:
  /// It is told whether the statement is the last.
  using OnEachResult = std::function<void(Result&, bool)>;

  /// With the session's handlers of statements and errors.
  void runWithHandlers(const std::shared_ptr<const ScriptText>& script, const OnResult& onResult);
  void runStatements(const std::shared_ptr<const ScriptText>& script, const OnEachResult& onResult);
  void runStatementAt(const std::shared_ptr<const ScriptText>& script, const StatementExtent& extent, bool isLast,
                      const OnEachResult& onResult);
  Result runBlock(const std::shared_ptr<const ScriptText>& script, size_t begin);
  std::shared_ptr<const ScriptText> decode(std::string_view bytes, std::string_view name, bool mayBeDeclared) const;
  Result start(std::shared_ptr<const ParsedStatement> statement, StatementRun::Work work) const;

  std::shared_ptr<Session> session_;
  CommandHandler onCommand_;
  StatementHandler onStatement_;
  ErrorHandler onError_;
  CancelWatch cancelWatch_;
  size_t sourceDepth_ = 0;
};

}  // namespace osmia::engine
