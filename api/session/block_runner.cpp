#include "api/session/block_runner.h"

#include <algorithm>
#include <utility>

#include "api/public_access.h"
#include "api/session/session_parsing.h"
#include "api/statements/statements.h"
#include "core/base/ascii.h"
#include "functions/expression/evaluator.h"

namespace osmia::engine {
namespace {

/// An error that has had its chance of a handler.
struct Unhandled {
  std::exception_ptr error;
};

/// Has one more element on a stack while it lives.
template <typename Element>
class Pushed {
 public:
  Pushed(std::vector<Element>& stack, Element element) : stack_(stack) { stack.push_back(std::move(element)); }
  Pushed(const Pushed&) = delete;
  Pushed& operator=(const Pushed&) = delete;
  ~Pushed() { stack_.pop_back(); }

 private:
  std::vector<Element>& stack_;
};

/// Cuts a stack down to `size` while it lives.
template <typename Element>
class SetAside {
 public:
  SetAside(std::vector<Element>& stack, size_t size)
      : stack_(stack), top_(stack.begin() + static_cast<ptrdiff_t>(size), stack.end()) {
    stack.erase(stack.begin() + static_cast<ptrdiff_t>(size), stack.end());
  }
  SetAside(const SetAside&) = delete;
  SetAside& operator=(const SetAside&) = delete;
  ~SetAside() { std::ranges::move(top_, std::back_inserter(stack_)); }

 private:
  std::vector<Element>& stack_;
  std::vector<Element> top_;
};

/// The one with the most particular condition.
const block::Handler* findHandler(const block::Block& block, const Error& error) {
  const std::string_view state = error.sqlState();
  const std::string_view general = state.starts_with("02") ? "NOT FOUND" : "SQLEXCEPTION";
  for (const std::string_view condition : {std::string_view(error.errorClass()), state, general}) {
    for (const block::Handler& handler : block.handlers) {
      if (std::ranges::count(handler.conditions, condition) > 0) return &handler;
    }
  }
  return nullptr;
}

}  // namespace

Result BlockRunner::run(const block::Block& outermost) {
  try {
    if (session_.shared->options.isDryRun) {
      visit(outermost);
    } else {
      runStep(outermost);
    }
  } catch (const Unhandled& unhandled) {
    std::rethrow_exception(unhandled.error);
  }
  session_.warningsForNextStatement = warnings_;
  const auto rows = std::make_shared<QueryRows>(std::move(lastRows_));
  return startPart_({}, [rows](ParsedStatement& /*none*/, StatementScope& scope) {
    if (!rows->schema.empty()) scope.output().announce(rows->schema, {});
    for (Batch& batch : rows->batches) scope.output().deliver(std::move(batch));
  });
}

BlockRunner::Outcome BlockRunner::run(const block::Steps& steps) {
  for (const block::Step& step : steps) {
    Outcome outcome;
    try {
      outcome = std::visit([&](const auto& node) { return runStep(node); }, step.node);
    } catch (const CancelledError&) {
      throw;
    } catch (const Error& error) {
      outcome = handle(error);
    }
    if (outcome) return outcome;
  }
  return std::nullopt;
}

/// A handler runs as if it stood in its block: it sees none of the variables further in, and only the blocks around its
/// own can handle its errors.
BlockRunner::Outcome BlockRunner::handle(const Error& error) {
  for (size_t depth = openBlocks_.size(); depth-- > 0;) {
    const OpenBlock owner = openBlocks_[depth];
    const block::Handler* handler = findHandler(*owner.block, error);
    if (handler == nullptr) continue;
    const SetAside innerBlocks(openBlocks_, depth);
    const SetAside innerFrames(session_.variables.frames, owner.frameCount);
    if (const Outcome outcome = run(handler->body)) return outcome;
    return handler->continues ? Outcome() : Exit{.handledIn = owner.block};
  }
  throw Unhandled{std::current_exception()};
}

BlockRunner::Outcome BlockRunner::runStep(const block::Plain& plain) {
  if (QueryRows rows = runSql(plain.sql); !rows.schema.empty()) lastRows_ = std::move(rows);
  return std::nullopt;
}

BlockRunner::Outcome BlockRunner::runStep(const block::Block& block) {
  const Pushed frame(session_.variables.frames, Variables::Frame{block.label});
  const Pushed open(openBlocks_, OpenBlock{&block, session_.variables.frames.size()});
  const Outcome outcome = run(block.body);
  const bool endsHere =
      outcome && (outcome->handledIn == &block ||
                  (outcome->jump != nullptr && !outcome->jump->iterates && outcome->jump->label == block.label));
  return endsHere ? std::nullopt : outcome;
}

BlockRunner::Outcome BlockRunner::runStep(const block::Choice& choice) {
  std::optional<Value> subject;
  if (choice.subject) evaluatePart(*choice.subject, [&](const Value& value, StatementScope&) { subject = value; });
  for (const auto& [condition, steps] : choice.branches) {
    if (holds(condition, subject)) return run(steps);
  }
  return run(choice.otherwise);
}

BlockRunner::Outcome BlockRunner::runStep(const block::Loop& loop) {
  if (loop.query) return runForEachRow(loop);
  Outcome outcome;
  while (!loop.whileCondition || holds(*loop.whileCondition)) {
    if (!runRound(loop, outcome) || (loop.untilCondition && holds(*loop.untilCondition))) break;
    // A cancellation is noticed as a statement starts, and the body need not have run one.
    if (!loop.whileCondition && !loop.untilCondition) startPart_({}, [](ParsedStatement&, StatementScope&) {});
  }
  return outcome;
}

bool BlockRunner::runRound(const block::Loop& loop, Outcome& outcome) {
  outcome = run(loop.body);
  if (!outcome) return true;
  if (outcome->jump == nullptr || outcome->jump->label != loop.label) return false;
  return std::exchange(outcome, std::nullopt)->jump->iterates;
}

BlockRunner::Outcome BlockRunner::runForEachRow(const block::Loop& loop) {
  const QueryRows rows = runSql(*loop.query);
  Outcome outcome;
  for (const Batch& batch : rows.batches) {
    for (size_t row = 0; row < batch.rowCount; ++row) {
      Variables::Frame columns{loop.rowName};
      for (size_t i = 0; i < rows.schema.size(); ++i)
        columns.variables.emplace(toLowerAscii(rows.schema[i].name), Variable{Value(*batch.columns[i], row)});
      const Pushed frame(session_.variables.frames, std::move(columns));
      if (!runRound(loop, outcome)) return outcome;
    }
  }
  return outcome;
}

void BlockRunner::visitAll(const block::Steps& steps) {
  for (const block::Step& step : steps) std::visit([&](const auto& node) { visit(node); }, step.node);
}

void BlockRunner::visit(const block::Block& block) {
  const Pushed frame(session_.variables.frames, Variables::Frame{block.label});
  visitAll(block.body);
  for (const block::Handler& handler : block.handlers) visitAll(handler.body);
}

void BlockRunner::visit(const block::Choice& choice) {
  std::optional<Value> subject;
  if (choice.subject) evaluatePart(*choice.subject, [&](const Value& value, StatementScope&) { subject = value; });
  for (const auto& [condition, steps] : choice.branches) {
    holds(condition, subject);
    visitAll(steps);
  }
  visitAll(choice.otherwise);
}

void BlockRunner::visit(const block::Loop& loop) {
  Variables::Frame columns{loop.rowName};
  for (const Field& column : loop.query ? runSql(*loop.query).schema : Schema())
    columns.variables.emplace(toLowerAscii(column.name), Variable{Value::null(column.type)});
  const Pushed frame(session_.variables.frames, std::move(columns));
  if (loop.whileCondition) holds(*loop.whileCondition);
  visitAll(loop.body);
  if (loop.untilCondition) holds(*loop.untilCondition);
}

BlockRunner::QueryRows BlockRunner::collect(Result result) {
  QueryRows rows;
  for (const osmia::Field& field : result.columns())
    rows.schema.push_back({field.name, PublicAccess::unwrap(field.type)});
  while (const std::optional<osmia::Batch> batch = result.next()) {
    Batch& kept = rows.batches.emplace_back(Batch{.rowCount = batch->rowCount});
    for (const osmia::Column& column : batch->columns) kept.columns.push_back(PublicAccess::unwrap(column));
  }
  for (std::string& warning : result.warnings()) {
    if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(std::move(warning));
  }
  return rows;
}

BlockRunner::QueryRows BlockRunner::runSql(Span sql) {
  return collect(startPart_(sql, [](ParsedStatement& statement, StatementScope& scope) {
    parseInSession(statement, scope, true);
    runStatement(statement.tree, scope);
  }));
}

void BlockRunner::evaluatePart(Span expression, const std::function<void(const Value&, StatementScope&)>& use) {
  collect(startPart_(expression, [&](ParsedStatement& part, StatementScope& scope) {
    expandInSession(part, scope);
    use(evaluate({parseExpression(part.expanded->text(), scope.binder().parseContext())}, scope)[0], scope);
  }));
}

bool BlockRunner::holds(Span condition, const std::optional<Value>& subject) {
  bool isTrue = false;
  evaluatePart(condition, [&](Value value, StatementScope& scope) {
    if (subject)
      value =
          evaluateConstant(scope.plans().call("=", {Expr::literal(*subject), Expr::literal(value)}), scope.context());
    if (!value.type().is(TypeKind::Boolean) && !value.type().is(TypeKind::Null))
      throw SqlError(ErrorClass::DatatypeMismatch, "a condition must be boolean, not {}", value.type().toString());
    isTrue = value.asBool();
  });
  return isTrue;
}

}  // namespace osmia::engine
