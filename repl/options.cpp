#include "repl/options.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>

#include "osmia/sql_text.h"

namespace osmia::repl {
namespace {

using Text = const std::string&;

void declare(CLI::App& app, const Flag& flag) {
  CLI::Option* option =
      flag.valueName.empty()
          ? app.add_flag_callback(
                flag.names, [&flag] { flag.take(""); }, flag.help)
          : app.add_option_function<std::string>(flag.names, flag.take, flag.help)->type_name(flag.valueName);
  option->trigger_on_parse();
  if (flag.help.empty()) option->group("");
}

/// The JVM's zone is the session's. No other of its options changes an answer here.
void takeJavaOptions(Options& options, Text words) {
  constexpr std::string_view kZone = "-Duser.timezone=";
  const size_t at = words.find(kZone);
  if (at == std::string::npos) return;
  const std::string rest = words.substr(at + kZone.size());
  options.settings.insert(options.settings.begin(), {"spark.sql.session.timeZone", rest.substr(0, rest.find(' '))});
}

/// CLI11 keeps bare arguments until the end, so they are put in their places among -e and -f afterwards.
void addBareFiles(const CLI::App& app, std::vector<Script>& scripts) {
  size_t place = 0;
  size_t fileCount = 0;
  for (const CLI::Option* option : app.parse_order()) {
    if (option->get_positional()) scripts.insert(scripts.begin() + place, {true, option->results()[fileCount++]});
    if (option->get_positional() || option->check_name("-e") || option->check_name("-f")) ++place;
  }
}

/// Hive takes long options with one dash, which CLI11 would read as a row of letters. For the same reason `-h` is not
/// declared: a misspelt `-hivevar` would print the help and succeed.
std::string withUsualDashes(const CLI::App& app, Text argument) {
  if (argument == "-h") return "--help";
  const bool hasOneDash = argument.size() > 2 && argument[0] == '-' && argument[1] != '-';
  const bool isLong = hasOneDash && app.get_option_no_throw("-" + argument.substr(0, argument.find('='))) != nullptr;
  return isLong ? "-" + argument : argument;
}

}  // namespace

void Options::addSetting(const std::string& keyPrefix, const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw UsageError(fmt::format("expected KEY=VALUE, but found `{}`", hidePasswords(assignment)));
  settings.emplace_back(keyPrefix + assignment.substr(0, equals), assignment.substr(equals + 1));
  if (assignment.starts_with("spark.driver.extraJavaOptions=")) takeJavaOptions(*this, assignment);
}

size_t parseNumber(std::string_view flag, const std::string& text, size_t least, size_t most) {
  size_t number = 0;
  const char* end = text.data() + text.size();
  const std::from_chars_result parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number < least || number > most)
    throw UsageError(fmt::format("{} takes a number from {} to {}, not `{}`", flag, least, most, text));
  return number;
}

Flags scriptFlags(Options& options) {
  return {
      {"-e", "SQL", "Run this text", [&](Text sql) { options.scripts.push_back({false, sql}); }},
      {"-f", "FILE", "Run this file", [&](Text path) { options.scripts.push_back({true, path}); }},
      {"-i", "FILE", "Run this file first", [&](Text path) { options.startUpFiles.push_back(path); }},
      {"--database", "NAME", "Start in this database", [&](Text name) { options.firstDatabase = name; }},
      {"-d,--hivevar,--define", "K=V", "Set the variable ${K}",
       [&](Text pair) { options.addSetting("hivevar:", pair); }},
      {"--hiveconf,--conf", "K=V", "Change a setting, as SET does", [&](Text pair) { options.addSetting("", pair); }},
      {"-S,--silent", "", "No timing lines or progress", [&](Text) { options.beSilent(); }},
      {"-v,--verbose", "", "Print each statement before it runs",
       [&](Text) { options.preferences.echoesStatements = true; }}};
}

Flags databaseFlags(Options& options) {
  constexpr size_t kMostThreads = 1024;
  DatabaseOptions& database = options.database;
  return {{"-w,--warehouse", "DIR", "Keep tables, views and functions in DIR (default: $OSMIA_WAREHOUSE)",
           [&](Text folder) { database.warehouse = folder; }},
          {"--threads", "N", "Threads for a statement (default: every core)",
           [&](Text count) { database.threads = parseNumber("--threads", count, 1, kMostThreads); }},
          {"--memory-limit", "SIZE", "As in 4GB; at least 64MB (default: 80% of memory)",
           [&](Text size) { database.memoryLimit = size; }}};
}

Flags clusterFlags(Options& options) {
  Flags flags{{"--supervise"},
              {"--driver-java-options", "TEXT", "", [&](Text words) { takeJavaOptions(options, words); }}};
  for (const char* name : {"--master", "--deploy-mode", "--name", "--queue", "--num-executors", "--executor-cores",
                           "--executor-memory", "--total-executor-cores", "--driver-cores", "--driver-memory"}) {
    flags.push_back({name, "VALUE"});
  }
  return flags;
}

Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Options optionsFromEnvironment() {
  Options options;
  if (const char* warehouse = std::getenv("OSMIA_WAREHOUSE")) options.database.warehouse = warehouse;
  return options;
}

Options parseOptions(const std::vector<std::string>& arguments) {
  Options options = optionsFromEnvironment();
  const Flag format{"--format", "NAME",
                    "hive, table, line, csv, json or markdown (default: table on a terminal, else hive)",
                    [&](Text name) { options.preferences.format = formatNamed(name); }};
  parseCommandLine(
      {.program = "osmia",
       .summary = "Runs Hive and Spark SQL. With no SQL given, it reads standard input: a shell on a terminal.",
       .footer = "Flags that size a Spark cluster, such as --num-executors, have no effect.\n"
                 "`osmia check FILE...` tells what will run. `osmia sqoop` takes Sqoop's commands.\n"
                 "`osmia serve -w DIR` serves beeline, JDBC and BI tools.",
       .flags = scriptFlags(options) + Flags{format} + databaseFlags(options) + clusterFlags(options),
       .bareFiles = "FILE.sql"},
      arguments, options);
  return options;
}

void parseCommandLine(const CommandLine& syntax, const std::vector<std::string>& arguments, Options& options) {
  CLI::App app(syntax.summary, syntax.program);
  app.footer(syntax.footer);
  app.set_help_flag("-H,--help", "Print this help");
  app.set_version_flag("--version", fmt::format("osmia {}", version()), "Print the version");
  for (const Flag& flag : syntax.flags) declare(app, flag);
  if (!syntax.bareFiles.empty()) app.add_option(syntax.bareFiles, "Files of SQL")->expected(0, -1)->allow_extra_args();
  std::vector<std::string> lastToFirst;
  for (size_t i = arguments.size(); i > 0; --i) lastToFirst.push_back(withUsualDashes(app, arguments[i - 1]));
  try {
    app.parse(lastToFirst);
    addBareFiles(app, options.scripts);
  } catch (const CLI::CallForHelp&) {
    options.reply = app.help();
  } catch (const CLI::CallForVersion& version) {
    options.reply = fmt::format("{}\n", version.what());
  } catch (const CLI::ExtrasError&) {
    // What follows an unknown flag may be a password.
    const std::string unknown = app.remaining().at(0);
    throw UsageError(
        fmt::format("`{}` is not a flag of {}", hidePasswords(unknown.substr(0, unknown.find('='))), syntax.program));
  } catch (const std::runtime_error& error) {
    throw UsageError(hidePasswords(error.what()));
  }
}

}  // namespace osmia::repl
