#include "repl/runner.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "osmia/sql_text.h"
#include "repl/commands.h"
#include "repl/output/display_text.h"
#include "repl/output/progress_bar.h"
#include "repl/signals.h"

namespace osmia::repl {
namespace {

std::unique_lock<std::mutex> makeWay(ProgressBar* bar) { return bar ? bar->makeWay() : std::unique_lock<std::mutex>(); }

/// For the formats that leave data as it is, when they go to a terminal after all.
std::string madeHarmless(std::string_view text) {
  std::string shown;
  for (size_t end = text.find("\r\n"); end != std::string_view::npos; end = text.find("\r\n")) {
    shown += showControls(text.substr(0, end), "\t\n");
    text.remove_prefix(end + 1);
  }
  return shown + showControls(text, "\t\n");
}

/// Whether there is more than blanks, comments and semicolons.
bool hasStatement(std::string sql) {
  std::ranges::replace(sql, ';', ' ');
  return !isCompleteSql(sql);
}

bool isOn(const Connection& connection, std::string_view key) {
  return toLower(connection.setting(key).value_or("")) == "true";
}

}  // namespace

Runner::Runner(Connection& connection, Preferences preferences)
    : connection_(connection), preferences_(std::move(preferences)) {
  connection_.setNoticeHandler([this](const std::string& notice) {
    const std::unique_lock lock = makeWay(progress_.get());
    printWarning(notice);
  });
  connection_.setStatementHandler(std::bind_front(&Runner::onStatement, this));
  connection_.setErrorHandler([this](const Error& error, std::string_view /*place*/) { onError(error); });
}

Runner::~Runner() {
  connection_.setNoticeHandler(nullptr);
  connection_.setStatementHandler(nullptr);
  connection_.setErrorHandler(nullptr);
}

bool Runner::onStatement(std::string_view text) {
  lastError_.reset();
  isVertical_ = text.ends_with("\\G");
  if (preferences_.echoesStatements) write(hidePasswords(text) + "\n");
  if (!text.starts_with('!') || !preferences_.runOwnCommand) return true;
  preferences_.runOwnCommand(text.substr(1), *this);
  return false;
}

/// It is called while the error is being caught.
void Runner::onError(const Error& error) {
  const bool goesOn = preferences_.goesOnAfterErrors || isOn(connection_, "hive.cli.errors.ignore");
  if (!goesOn) throw;
  const std::unique_lock lock = makeWay(progress_.get());
  printError(error.what());
  lastError_ = error;
}

void Runner::runText(std::string_view sql, std::string_view name) {
  if (isPipeClosed_ && !hasStatement(std::string(sql))) return;
  run([&] {
    connection_.runScript(sql, name, std::bind_front(&Runner::onResult, this),
                          std::bind_front(&Runner::onCommand, this));
  });
}

void Runner::runFile(const std::string& path) {
  run([&] {
    connection_.runFile(path, std::bind_front(&Runner::onResult, this), std::bind_front(&Runner::onCommand, this));
  });
}

void Runner::run(const std::function<void()>& script) {
  constexpr size_t kDeepestRead = 16;
  throwIfInterrupted();
  if (isPipeClosed_) throw ScriptCutShort();
  if (depth_ == kDeepestRead) throw Error(fmt::format(".read is nested more than {} deep", kDeepestRead));
  if (depth_ == 0 && preferences_.showsProgress && isatty(STDERR_FILENO))
    progress_ = std::make_unique<ProgressBar>(connection_);
  struct Leave {
    Runner& runner;
    ~Leave() {
      if (--runner.depth_ == 0) runner.progress_.reset();
    }
  };
  ++depth_;
  const Leave leave{*this};
  try {
    script();
  } catch (const CancelledError&) {
    if (isPipeClosed_ && !isInterrupted()) throw ScriptCutShort();
    throw;
  }
}

void Runner::onCommand(std::string_view line, std::string_view place) {
  throwIfInterrupted();
  if (isPipeClosed_ && !isQuitCommand(line)) throw ScriptCutShort();
  try {
    runCommand(line, *this);
  } catch (const CancelledError&) {
    throw;
  } catch (const Error& error) {
    throw Error(fmt::format("{}\n  at {}", error.what(), place));
  }
}

void Runner::onResult(Result& result) {
  std::string rows;
  if (!result.columns().empty()) rows = fmt::format(", Fetched {} row(s)", printRows(result));
  if (result.changesRows()) rows = fmt::format(", Changed {} row(s)", result.rowsWritten());
  if (isPipeClosed_) return;
  const double seconds = result.elapsedSeconds();
  const std::unique_lock lock = makeWay(progress_.get());
  for (const std::string& warning : result.warnings()) printWarning(warning);
  if (preferences_.showsTime && !isOn(connection_, "hive.session.silent"))
    printNote(fmt::format("Time taken: {:.3f} seconds{}", seconds, rows));
  throwIfInterrupted();
}

size_t Runner::printRows(Result& result) {
  const Layout layout{.screen = preferences_.output->screen(),
                      .hasHeader = isOn(connection_, "hive.cli.print.header"),
                      .mostRows = preferences_.mostRows};
  const Format chosen = isVertical_ ? Format::Line : format();
  const bool showsRawData = layout.screen.width && chosen != Format::Table;
  const std::unique_ptr<Formatter> formatter = preferences_.makeFormatter && !isVertical_
                                                   ? preferences_.makeFormatter(result.columns())
                                                   : makeFormatter(chosen, result.columns(), layout);
  KeptResult kept{.columns = result.columns()};
  lastResult_ = {};
  std::string text;
  const auto flush = [&] {
    if (showsRawData) text = madeHarmless(text);
    write(text);
    text.clear();
  };
  formatter->begin(text);
  while (const std::optional<Batch> batch = result.next()) {
    formatter->add(*batch, text);
    kept.add(*batch);
    flush();
    if (isPipeClosed_) break;
  }
  formatter->finish(text);
  flush();
  lastResult_ = std::move(kept);
  return lastResult_.rowCount;
}

void Runner::write(std::string_view text) {
  if (text.empty() || isPipeClosed_) return;
  // A pipe may well end on the same terminal as the bar.
  const std::unique_lock lock = makeWay(progress_ && !preferences_.output->isRegularFile() ? progress_.get() : nullptr);
  try {
    preferences_.output->write(text);
  } catch (const ClosedPipe&) {
    isPipeClosed_ = true;
    // The script then ends with a CancelledError if it has a further statement, and otherwise as usual.
    connection_.cancel();
  }
}

Format Runner::format() const {
  return preferences_.format.value_or(preferences_.output->screen().width ? Format::Table : Format::Hive);
}

}  // namespace osmia::repl
