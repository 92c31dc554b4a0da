// `dfs ...` and `!program ...`. What they print is their result, with a row for each line.

#include <poll.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "api/file_shell/file_shell.h"
#include "api/statements/statements.h"
#include "core/base/ascii.h"
#include "core/io/child_process.h"
#include "core/io/descriptor.h"

namespace osmia::engine {
namespace {

class LineOutput {
 public:
  LineOutput(std::string heading, RowOutput& output) : heading_(std::move(heading)), output_(output) {}

  void write(std::string_view bytes) {
    for (size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos; bytes.remove_prefix(end + 1)) {
      lines_.appendString(unfinished_.append(bytes.substr(0, end)));
      unfinished_.clear();
      if (lines_.size() == kBatchSize) deliver();
    }
    unfinished_ += bytes;
  }

  void finish() {
    if (!unfinished_.empty()) lines_.appendString(unfinished_);
    if (lines_.size() > 0) deliver();
  }

 private:
  void deliver() {
    if (!std::exchange(isAnnounced_, true)) output_.announce({{heading_, TypeKind::String}}, {});
    const size_t count = lines_.size();
    output_.deliver({{std::exchange(lines_, VectorBuilder(TypeKind::String)).finish()}, count});
  }

  std::string heading_;
  RowOutput& output_;
  VectorBuilder lines_{TypeKind::String};
  std::string unfinished_;
  bool isAnnounced_ = false;
};

void runDfs(const std::vector<std::string>& words, StatementScope& scope) {
  LineOutput lines("DFS Output", scope.output());
  std::vector<std::string> errors;
  const int status = runFileShell(words, scope,
                                  {[&](std::string_view bytes) { lines.write(bytes); },
                                   [&](std::string_view error) { errors.emplace_back(error); }});
  lines.finish();
  if (status == 0) return;
  throw SqlError(
      ErrorClass::IoError, "{}",
      errors.empty() ? fmt::format("`dfs {}` has the exit status {}", words[0], status) : joinText(errors, "\n  "));
}

void runProgram(const std::vector<std::string>& words, StatementScope& scope) {
  constexpr int kPatienceMillis = 20;
  Descriptor::Pipe printed = Descriptor::makePipe();
  const ChildProcess program({.arguments = words, .output = printed.writeEnd.number(), .errors = STDERR_FILENO});
  printed.writeEnd.close();

  LineOutput lines("output", scope.output());
  std::array<char, 64 << 10> chunk;
  std::optional<ChildProcess::Ending> ending;
  for (bool hasMore = true; !ending || hasMore;) {
    scope.context().checkCancelled();
    ending = program.ending();
    pollfd input{.fd = printed.readEnd.number(), .events = POLLIN};
    hasMore = poll(&input, 1, ending ? 0 : kPatienceMillis) > 0;
    const ssize_t size = hasMore ? read(input.fd, chunk.data(), chunk.size()) : -1;
    if (size > 0) lines.write({chunk.data(), static_cast<size_t>(size)});
    if (size == 0) printed.readEnd.close();  // From then on, poll() only waits.
  }
  lines.finish();
  if (!ending->isSuccess()) throw SqlError(ErrorClass::IoError, "`{}` {}", words[0], ending->toString());
}

}  // namespace

void run(const ast::Command& command, StatementScope& scope) {
  if (!scope.session().shared->options.allowPlugins)
    throw SqlError(ErrorClass::InsufficientPermissions, "no command can be run: this program forbids plugins");
  if (command.isFileCommand) return runDfs(command.words, scope);
  if (!scope.context().isDryRun()) runProgram(command.words, scope);
}

}  // namespace osmia::engine
