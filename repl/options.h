#pragma once

#include "osmia/osmia.h"
#include "repl/output/formats.h"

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
  std::vector<std::string> startUpFiles;
  /// In the order given. If there is none, standard input is read.
  std::vector<Script> scripts;
  DatabaseOptions database;
  std::optional<std::string> firstDatabase;
  /// Keys and values for Connection::set(), in the order given.
  std::vector<std::pair<std::string, std::string>> settings;
  std::optional<Format> format;
  bool isSilent = false;
  /// What --help or --version prints instead of running anything.
  std::string reply;
};

Options parseOptions(const std::vector<std::string>& arguments);

}  // namespace osmia::repl
