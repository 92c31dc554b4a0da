#include "server/session.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <utility>

#include "osmia/sql_text.h"
#include "server/errors.h"

namespace osmia::server {
namespace {

/// Clients know a session that has expired by the first two words.
Error closedSession() { return invalidCall("Invalid SessionHandle: the session is closed", "08003"); }

void configure(Connection& connection, const Settings& configuration) {
  for (const auto& [key, value] : configuration) {
    if (!key.starts_with("use:")) connection.set(key.starts_with("set:") ? key.substr(4) : key, value);
  }
  const auto database = configuration.find("use:database");
  if (database != configuration.end() && !database->second.empty())
    connection.execute("USE " + quoteName(database->second));
}

void reportEnd(const Result& result, Operation& operation) {
  for (const std::string& warning : result.warnings()) operation.log("Warning: " + warning);
  if (!result.columns().empty()) return;
  operation.noteRowsWritten(result.rowsWritten());
  if (result.rowsWritten() > 0 || result.changesRows())
    operation.log(fmt::format("{} row(s) {}", result.rowsWritten(), result.changesRows() ? "changed" : "written"));
}

}  // namespace

std::string randomBytes(size_t count) {
  std::string bytes(count, '\0');
  if (getentropy(bytes.data(), count) != 0) throw Error("the system gives no random bytes");
  return bytes;
}

std::string toHex(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(std::vector<uint8_t>(bytes.begin(), bytes.end()), ""));
}

/// An operation's use of the connection, which is for one thread at a time.
class Session::Turn {
 public:
  Turn(Session& session, Place place) : session_(session), place_(place) {}
  Turn(const Turn&) = delete;
  ~Turn() { end(); }

  void await(Operation& operation, const std::stop_token& stop) {
    std::unique_lock lock(session_.mutex_);
    session_.turnEnded_.wait(lock, stop, [&] { return session_.queue_.begin() == place_; });
    if (stop.stop_requested()) throw cancelled();
    **place_ = &operation;
  }

  void end() {
    if (!place_) return;
    const std::lock_guard lock(session_.mutex_);
    session_.queue_.erase(*std::exchange(place_, std::nullopt));
    session_.turnEnded_.notify_all();
  }

 private:
  Session& session_;
  std::optional<Place> place_;
};

Session::Session(Connection connection, const Settings& configuration) : connection_(std::move(connection)) {
  configure(connection_, configuration);
  connection_.setNoticeHandler(std::bind_front(&Session::logNotice, this));
}

Session::~Session() { close(); }

void Session::close() {
  std::unique_lock lock(mutex_);
  isClosed_ = true;
  const auto open = std::exchange(operations_, {});
  lock.unlock();
  for (const auto& [id, operation] : open) operation->requestStop();
  for (const auto& [id, operation] : open) operation->cancel();
}

/// Notices are about writes that wait, and a write keeps its turn until it has ended.
void Session::logNotice(const std::string& notice) {
  const std::lock_guard lock(mutex_);
  if (!queue_.empty() && queue_.front() != nullptr) queue_.front()->log(notice);
}

/// PyHive never closes the statement of a cursor that is dropped, so the oldest of those that are over make way.
std::shared_ptr<Operation> Session::makeRoomForOperation() {
  const auto isActive = [](const NamedOperation& each) { return each.second->isActive(); };
  if (std::ranges::count_if(operations_, isActive) >= kMostActiveOperations) {
    throw limitExceeded(
        fmt::format("a session can have {} statements running or unread; close some", kMostActiveOperations));
  }
  if (std::ssize(operations_) < kMostOperations) return nullptr;
  const auto oldest = std::ranges::find_if_not(operations_, isActive);
  std::shared_ptr<Operation> evicted = oldest->second;
  operations_.erase(oldest);
  return evicted;
}

Handle Session::start(WorkInTurn work, std::chrono::seconds timeout) {
  const Handle handle{randomBytes(16), handle_.secret};
  std::shared_ptr<Operation> evicted;
  const std::lock_guard lock(mutex_);
  if (isClosed_) throw closedSession();
  evicted = makeRoomForOperation();
  const auto place = queue_.insert(queue_.end(), nullptr);
  const auto inTurn = [this, place, work = std::move(work)](Operation& operation, std::stop_token stop) {
    Turn turn(*this, place);
    turn.await(operation, stop);
    return work(operation, std::move(stop), turn);
  };
  try {
    operations_.emplace_back(handle.id, std::make_shared<Operation>(inTurn, timeout));
  } catch (const std::system_error&) {
    queue_.erase(place);  // The system has no thread to give.
    throw;
  }
  return handle;
}

Result Session::executeWithOverlay(const std::string& sql, const Settings& overlay, std::stop_token stop) {
  std::map<std::string, std::optional<std::string>> replaced;
  const auto restore = [&] {
    for (const auto& [key, value] : replaced) {
      connection_.reset(key);  // This brings back the owner's value, which a guest might not be allowed to set.
      if (value && connection_.setting(key) != value) connection_.set(key, *value);
    }
  };
  try {
    for (const auto& [key, value] : overlay) {
      std::optional<std::string> before = connection_.setting(key);
      connection_.set(key, value);
      replaced.emplace(key, std::move(before));
    }
    Result result = connection_.execute(sql, std::move(stop));
    restore();
    return result;
  } catch (const Error&) {
    restore();
    throw;
  }
}

Handle Session::execute(std::string sql, Settings overlay, std::chrono::seconds timeout) {
  return start(
      [this, sql = std::move(sql), overlay = std::move(overlay)](Operation& operation, std::stop_token stop,
                                                                 Turn& turn) {
        Result result = executeWithOverlay(sql, overlay, std::move(stop));
        turn.end();
        return std::make_unique<StatementRows>(std::move(result),
                                               [&operation](const Result& ended) { reportEnd(ended, operation); });
      },
      timeout);
}

Handle Session::inspect(Work work) {
  return start([this, work = std::move(work)](Operation&, const std::stop_token&, Turn&) { return work(connection_); },
               std::chrono::seconds(0));
}

std::shared_ptr<Operation> Session::operation(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(operations_, id, &NamedOperation::first);
  if (found == operations_.end()) throw invalidCall("Invalid OperationHandle: the statement is closed", "HY010");
  return found->second;
}

std::vector<std::shared_ptr<Operation>> Session::activeOperations() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Operation>> all;
  for (const auto& [id, operation] : operations_) {
    if (operation->isActive()) all.push_back(operation);
  }
  return all;
}

void Session::closeOperation(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(operations_, id, &NamedOperation::first);
  if (found == operations_.end()) return;
  const std::shared_ptr<Operation> closed = found->second;
  lock.unlock();
  closed->cancel();
  lock.lock();
  std::erase_if(operations_, [&](const NamedOperation& each) { return each.second == closed; });
  lock.unlock();  // Before `closed` is destroyed.
}

void Sessions::add(const std::shared_ptr<Session>& session) {
  const std::lock_guard lock(mutex_);
  bySecret_[session->handle().secret] = session;
}

std::shared_ptr<Session> Sessions::tryFind(const std::string& secret) const {
  const std::lock_guard lock(mutex_);
  const auto found = bySecret_.find(secret);
  return found != bySecret_.end() ? found->second : nullptr;
}

std::shared_ptr<Session> Sessions::find(const std::string& secret) const {
  if (std::shared_ptr<Session> session = tryFind(secret)) return session;
  throw closedSession();
}

void Sessions::close(const std::string& secret) {
  std::unique_lock lock(mutex_);
  const auto closed = bySecret_.extract(secret);
  lock.unlock();
  if (closed) closed.mapped()->close();
}

}  // namespace osmia::server
