#include "repl/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "repl/output/display_text.h"
#include "repl/program.h"
#include "repl/signals.h"

namespace osmia::repl {
namespace {

namespace fs = std::filesystem;

/// A file that is named counts whatever its ending is.
std::vector<std::string> scriptsAt(const std::string& path) {
  constexpr std::string_view kEndings[] = {".sql", ".hql", ".hive", ".q", ".ddl"};
  if (!fs::is_directory(path)) return {path};
  std::vector<std::string> scripts;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.is_regular_file() && std::ranges::count(kEndings, toLower(entry.path().extension().string())) > 0)
      scripts.push_back(entry.path());
  }
  if (scripts.empty()) throw UsageError(fmt::format("`{}` holds no .sql, .hql, .hive, .q or .ddl file", path));
  std::ranges::sort(scripts);
  return scripts;
}

struct Finding {
  std::string cause;
  /// As in `job.sql:12`.
  std::string place;
  std::string errorClass;

  bool isUnchecked() const { return errorClass == "NOT_CHECKED"; }
  /// Whether a file that comes later may define what is missing.
  bool mayBeEarly() const {
    return isUnchecked() || errorClass == "TABLE_OR_VIEW_NOT_FOUND" || errorClass == "SCHEMA_NOT_FOUND" ||
           errorClass == "UNRESOLVED_ROUTINE";
  }
};

/// The message has the very line of the fault, and `place` that of the statement's start.
Finding findingOf(const Error& error, std::string_view place) {
  constexpr std::string_view kAt = "\n  at ";
  const std::string_view message = error.what();
  if (const size_t at = message.find(kAt); at != std::string_view::npos) {
    const std::string_view withColumn = message.substr(at + kAt.size(), message.find('\n', at + 1) - at - kAt.size());
    place = withColumn.substr(0, withColumn.rfind(':'));
  }
  return {std::string(message.substr(0, message.find('\n'))), std::string(place), error.errorClass()};
}

/// For each of a file's statements, in order.
using Findings = std::vector<std::optional<Finding>>;

class Checker {
 public:
  explicit Checker(const Options& options) : options_(options), database_(options.database) {}

  /// The files' real order is not known. So those that lack something are tried again, for as long as that helps.
  std::vector<Findings> check(const std::vector<std::string>& paths) {
    std::vector<Findings> all;
    for (const std::string& path : paths) all.push_back(checkFile(path));
    for (bool hasHelped = paths.size() > 1; std::exchange(hasHelped, false);) {
      for (size_t i = 0; i < paths.size(); ++i) hasHelped |= checkAgain(paths[i], all[i]);
    }
    return all;
  }

 private:
  /// Each file has a session of its own, as in a job.
  Findings checkFile(const std::string& path) {
    Connection connection = database_.connect();
    const InterruptHandler interruptHandler(connection);
    prepareSession(connection, options_);
    for (const std::string& first : options_.startUpFiles) connection.runFile(first, nullptr);
    Findings findings;
    connection.setStatementHandler([&](std::string_view) {
      findings.emplace_back();
      return true;
    });
    connection.setErrorHandler(
        [&](const Error& error, std::string_view place) { findings.back() = findingOf(error, place); });
    try {
      connection.runFile(path, nullptr, [](std::string_view /*command*/, std::string_view /*place*/) {});
    } catch (const CancelledError&) {
      throw;
    } catch (const Error& unreadable) {
      findings.emplace_back(findingOf(unreadable, path));
    }
    return findings;
  }

  /// Other statements keep their findings, since they have now run twice. Returns whether any more has passed.
  bool checkAgain(const std::string& path, Findings& findings) {
    const auto mayBeEarly = [](const std::optional<Finding>& finding) { return finding && finding->mayBeEarly(); };
    if (std::ranges::none_of(findings, mayBeEarly)) return false;
    const Findings later = checkFile(path);
    bool hasHelped = false;
    for (size_t i = 0; i < std::min(findings.size(), later.size()); ++i) {
      if (!mayBeEarly(findings[i]) || (later[i] && later[i]->errorClass.ends_with("ALREADY_EXISTS"))) continue;
      hasHelped |= !later[i];
      findings[i] = later[i];
    }
    return hasHelped;
  }

  const Options& options_;
  Database database_;
};

/// The commonest cause first. Returns how many statements there are.
size_t describe(const std::vector<Findings>& files, bool areUnchecked, std::string& report) {
  std::map<std::string, std::vector<std::string>> placesByCause;
  size_t count = 0;
  for (const Findings& findings : files) {
    for (const std::optional<Finding>& finding : findings) {
      if (!finding || finding->isUnchecked() != areUnchecked) continue;
      placesByCause[finding->cause].push_back(finding->place);
      ++count;
    }
  }
  std::vector<std::pair<std::string, std::vector<std::string>>> causes(placesByCause.begin(), placesByCause.end());
  std::ranges::stable_sort(causes, std::greater(), [](const auto& cause) { return cause.second.size(); });
  if (count > 0) report += areUnchecked ? "Not checked:\n" : "Would fail:\n";
  for (const auto& [cause, places] : causes) {
    report += fmt::format("{:5}  {}\n", places.size(), showControls(cause));
    for (const std::string& place : places) report += fmt::format("         {}\n", showControls(place));
  }
  return count;
}

}  // namespace

int runCheck(const std::vector<std::string>& arguments) {
  Options options = optionsFromEnvironment();
  Flags flags = scriptFlags(options) + databaseFlags(options);
  std::erase_if(flags, [](const Flag& flag) { return flag.names == "-e"; });
  parseCommandLine(
      {.program = "osmia check",
       .summary = "Tells which statements would fail. It changes nothing, reads no rows and starts no program.",
       .footer = "Add --conf osmia.dialect=hive for scripts that `hive` or `beeline` will run.",
       .flags = flags,
       .bareFiles = "FILE_OR_FOLDER"},
      arguments, options);
  if (!options.reply.empty()) {
    Output().write(options.reply);
    return kSuccess;
  }
  if (options.scripts.empty()) throw UsageError("`osmia check` needs a file or a folder");
  std::vector<std::string> paths;
  for (const Script& script : options.scripts)
    std::ranges::move(scriptsAt(script.pathOrSql), std::back_inserter(paths));
  options.database.isDryRun = true;
  if (!fs::exists(options.database.warehouse)) options.database.warehouse.clear();  // To open it would create it.

  const std::vector<Findings> files = Checker(options).check(paths);
  std::string report;
  const size_t failing = describe(files, false, report);
  const size_t unchecked = describe(files, true, report);
  size_t total = 0;
  for (const Findings& findings : files) total += findings.size();
  Output().write(report + fmt::format("{} statement(s) in {} file(s): {} pass, {} would fail, {} not checked\n", total,
                                      paths.size(), total - failing - unchecked, failing, unchecked));
  return failing > 0 ? kFailure : kSuccess;
}

}  // namespace osmia::repl
