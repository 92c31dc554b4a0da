#include "repl/serve.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "repl/allocator.h"
#include "repl/output/output.h"
#include "repl/program.h"
#include "server/server.h"

namespace osmia::repl {
namespace {

using Text = const std::string&;

std::atomic<server::Server*> runningServer = nullptr;

/// A second signal ends the process at once, which loses nothing that has been committed.
void runUntilSignal(server::Server& server, const std::string& greeting) {
  runningServer = &server;
  struct sigaction once = {};
  once.sa_flags = SA_RESTART | SA_RESETHAND;
  once.sa_handler = [](int) {
    if (server::Server* running = runningServer) running->stop();
  };
  for (const int signal : {SIGTERM, SIGINT}) sigaction(signal, &once, nullptr);
  Output().write(greeting);
  if (!server.run()) {
    printError("a statement has not stopped, so the server ends without it; what has been committed is safe");
    std::_Exit(kFailure);
  }
  runningServer = nullptr;
}

/// Each client has a socket, and each statement opens files. The usual 1,024 are for programs that use select().
void allowManyOpenFiles() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::string readPassword(Text path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr size_t kLongest = 1024;
  std::ifstream file(path, std::ios::binary);
  std::string text(kLongest + 1, '\0');
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  if (const int cause = errno; !file.is_open() || file.bad())
    throw UsageError(fmt::format("cannot read the password file `{}`: {}", path, std::strerror(cause)));
  std::string line = text.substr(0, text.find_first_of("\r\n"));
  if (line.size() > kLongest)
    throw UsageError(fmt::format("the password in `{}` is longer than {} bytes", path, kLongest));
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  if (line.empty()) throw UsageError(fmt::format("the first line of the password file `{}` is empty", path));
  // Nobody could tell whether it is meant.
  if (line.ends_with(' ') || line.ends_with('\t'))
    throw UsageError(fmt::format("the password in `{}` ends with a space or tab; remove that", path));
  if (line.find('\0') != std::string::npos || server::validText(line) != line)
    throw UsageError(fmt::format("the password file `{}` is not in UTF-8", path));
  return line;
}

Flags serverFlags(server::ServerOptions& server) {
  constexpr size_t kMostConnections = 10'000;
  const auto takePassword = [&](Text path) {
    server.password = readPassword(path);
    server.guest.hiddenPaths.push_back(path);
  };
  return {
      {"--host", "ADDRESS", "Listen here; any but loopback needs TLS (default: 127.0.0.1)",
       [&](Text host) { server.host = host; }},
      {"--port", "N", "0 for any that is free (default: 10000)",
       [&](Text port) { server.port = parseNumber("--port", port, 0, UINT16_MAX); }},
      {"--password-file", "FILE", "Its first line is the password (default: a random one is printed)", takePassword},
      {"--read-only", "", "Clients change only their own temporary tables",
       [&](Text) { server.guest.isReadOnly = true; }},
      {"--allow-path", "DIR", "Clients may name files in DIR; it can be repeated",
       [&](Text folder) { server.guest.allowedPaths.push_back(folder); }},
      {"--tls-cert", "FILE", "The server's certificate and its chain, in PEM",
       [&](Text path) { server.certificateFile = path; }},
      {"--tls-key", "FILE", "The certificate's key, in PEM", [&](Text path) { server.keyFile = path; }},
      {"--max-connections", "N", "Refuse further clients (default: 256)",
       [&](Text count) { server.mostConnections = parseNumber("--max-connections", count, 1, kMostConnections); }},
      {"--idle-timeout", "SECONDS", "Close a connection that has been silent so long (default: 14400)",
       [&](Text seconds) {
         server.idleTimeout = std::chrono::seconds(parseNumber("--idle-timeout", seconds, 1, INT32_MAX));
       }}};
}

}  // namespace

int runServe(const std::vector<std::string>& arguments) {
  Options options = optionsFromEnvironment();
  server::ServerOptions given{.log = printNote};
  Flags settingFlags = scriptFlags(options);
  std::erase_if(settingFlags, [](const Flag& flag) { return flag.valueName != "K=V"; });
  parseCommandLine({.program = "osmia serve",
                    .summary = "Serves a warehouse to beeline, JDBC drivers and BI tools, as HiveServer2 does.",
                    .footer = "Any user name goes with the password. SIGTERM or Ctrl-C ends the server.",
                    .flags = databaseFlags(options) + serverFlags(given) + settingFlags},
                   arguments, options);
  if (!options.reply.empty()) {
    Output().write(options.reply);
    return kSuccess;
  }
  if (given.certificateFile.empty() != given.keyFile.empty()) throw UsageError("--tls-cert and --tls-key go together");
  // Without one, what clients write would end with the process.
  if (options.database.warehouse.empty()) throw UsageError("`osmia serve` needs a warehouse: give one with -w DIR");

  const bool isRandom = given.password.empty();
  if (isRandom) given.password = server::toHex(server::randomBytes(16));
  options.database.settings = options.settings;
  allowManyOpenFiles();
  const Database database(options.database);
  const std::jthread memoryWatch = watchResidentMemory(database.memoryLimit());
  server::Server server(database, given);
  runUntilSignal(server, fmt::format("Listening at jdbc:hive2://{}/default{}\n{}", server.endpoint().toString(),
                                     given.keyFile.empty() ? "" : ";ssl=true",
                                     isRandom ? fmt::format("Password: {}\n", given.password) : ""));
  return kSuccess;
}

}  // namespace osmia::repl
