#pragma once

#include <list>

#include "server/client.h"

namespace osmia::server {

/// Speaks HiveServer2's protocol. Each client has a thread. The caller's thread accepts them and watches over them all,
/// and never waits for any.
class Server {
 public:
  /// It listens from here on. Throws an Error if it cannot, or if the options would not be safe.
  Server(Database database, ServerOptions options);
  ~Server();

  const Endpoint& endpoint() const { return listener_->endpoint(); }

  /// Until stop(). It then cancels all statements, and returns true when the last client's thread has ended. It returns
  /// false if one has not within ten seconds; the server must then not be destroyed, as that would wait for it.
  bool run();
  /// It may be called from a signal handler.
  void stop() noexcept;

 private:
  void waitForEvents();
  void acceptClient();
  /// Whether a further client may begin to log in.
  bool makeRoomForLogin();
  void wake() const noexcept;

  ServerState state_;
  std::unique_ptr<Socket> listener_;
  /// An eventfd, which ends waitForEvents().
  int wakeUps_;
  std::atomic<bool> isStopping_ = false;
  /// After the system has had no descriptor or thread to give.
  Clock::time_point acceptsFrom_;
  std::list<Client> clients_;
};

}  // namespace osmia::server
