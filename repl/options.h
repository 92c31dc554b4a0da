#pragma once

#include "osmia/osmia.h"
#include "repl/runner.h"

namespace osmia::repl {

/// The command line is wrong, so nothing has run.
class UsageError : public Error {
 public:
  using Error::Error;
};

struct Script {
  bool isFile;
  std::string pathOrSql;
};

struct Options {
  /// What the flags stand for, such as ADD JAR. It runs first, and prints nothing.
  std::vector<std::string> setUpSql;
  std::vector<std::string> startUpFiles;
  /// In the order given. If there is none, standard input is read.
  std::vector<Script> scripts;
  DatabaseOptions database;
  std::optional<std::string> firstDatabase;
  /// Keys and values for Connection::set(), in the order given.
  std::vector<std::pair<std::string, std::string>> settings;
  Preferences preferences;
  /// What --help or --version prints instead of running anything.
  std::string reply;

  /// From `KEY=VALUE`.
  void addSetting(const std::string& keyPrefix, const std::string& assignment);
  void beSilent() { preferences.showsTime = preferences.showsProgress = false; }
};

/// It may be repeated, and `take` sees its values in the order of the command line.
struct Flag {
  /// As in `-w,--warehouse`.
  std::string names;
  /// Empty for a switch.
  std::string valueName;
  /// Empty for one that --help leaves out.
  std::string help;
  std::function<void(const std::string& value)> take = [](const std::string&) {};
};
using Flags = std::vector<Flag>;

struct CommandLine {
  std::string program;
  std::string summary;
  std::string footer;
  Flags flags;
  /// What --help calls the bare arguments, which are scripts. Empty if there can be none.
  std::string bareFiles;
};

/// Throws a UsageError that names the flag.
size_t parseNumber(std::string_view flag, const std::string& text, size_t least, size_t most);

// Each of these flags changes `options`, which outlives it.

/// -e, -f, -i, --hivevar and the like, which `osmia` shares with `hive` and `spark-sql`.
Flags scriptFlags(Options& options);
/// The warehouse, threads and memory.
Flags databaseFlags(Options& options);
/// Those of spark-submit that size or place a cluster, which have no effect.
Flags clusterFlags(Options& options);
Flags operator+(Flags first, const Flags& second);

/// Throws a UsageError that names any unknown flag.
void parseCommandLine(const CommandLine& syntax, const std::vector<std::string>& arguments, Options& options);

/// Those of `osmia` itself.
Options parseOptions(const std::vector<std::string>& arguments);
/// Before any flag has been read.
Options optionsFromEnvironment();

}  // namespace osmia::repl
