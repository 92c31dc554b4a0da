#pragma once

#include <list>

#include "osmia/osmia.h"
#include "server/operation.h"

namespace osmia::server {

using Settings = std::map<std::string, std::string>;

/// Names a session or an operation to clients. Whoever has logged in and knows one may use it, as a pool of connections
/// does.
struct Handle {
  std::string id;
  /// That of the session, for its operations too. Both are 16 random bytes.
  std::string secret;
};

/// From the system's source of secrets.
std::string randomBytes(size_t count);
std::string toHex(std::string_view bytes);

/// A Connection and its operations. Thread-safe.
class Session {
 public:
  static constexpr ptrdiff_t kMostActiveOperations = 64;
  static constexpr ptrdiff_t kMostOperations = 1024;

  using Work = std::function<std::unique_ptr<Rows>(Connection&)>;

  /// `configuration` is that of OpenSession, with the settings, variables and database of a JDBC URL.
  Session(Connection connection, const Settings& configuration);
  ~Session();

  const Handle& handle() const { return handle_; }

  /// Both start an operation. `overlay` holds for this statement alone.
  Handle execute(std::string sql, Settings overlay, std::chrono::seconds timeout);
  Handle inspect(Work work);

  /// Throws if there is none.
  std::shared_ptr<Operation> operation(const std::string& id) const;
  std::vector<std::shared_ptr<Operation>> activeOperations() const;
  /// One that is closed already is no error.
  void closeOperation(const std::string& id);
  /// Cancels its operations, and waits until none of them uses the connection.
  void close();

 private:
  class Turn;
  using NamedOperation = std::pair<std::string, std::shared_ptr<Operation>>;
  using Place = std::list<Operation*>::iterator;
  using WorkInTurn = std::function<std::unique_ptr<Rows>(Operation&, std::stop_token, Turn&)>;

  /// With mutex_ held. Returns the one that has made way, if any.
  std::shared_ptr<Operation> makeRoomForOperation();
  Handle start(WorkInTurn work, std::chrono::seconds timeout);
  Result executeWithOverlay(const std::string& sql, const Settings& overlay, std::stop_token stop);
  void logNotice(const std::string& notice);

  const Handle handle_{randomBytes(16), randomBytes(16)};
  /// For the operation whose turn it is. Results that it has given are read beside that.
  Connection connection_;

  /// Guards the rest. An operation takes it while it computes, so none is cancelled or destroyed under it.
  mutable std::mutex mutex_;
  bool isClosed_ = false;
  std::condition_variable_any turnEnded_;
  /// The operations that have yet to use the connection, in the order of their calls. The first has the turn. Each is
  /// null until then.
  std::list<Operation*> queue_;
  /// From the oldest.
  std::vector<NamedOperation> operations_;
};

/// The sessions of all clients, by their secrets. Thread-safe.
class Sessions {
 public:
  void add(const std::shared_ptr<Session>& session);
  /// If there is none, the first is null and the second throws.
  std::shared_ptr<Session> tryFind(const std::string& secret) const;
  std::shared_ptr<Session> find(const std::string& secret) const;
  /// One that is closed already is no error.
  void close(const std::string& secret);

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Session>> bySecret_;
};

}  // namespace osmia::server
