#pragma once

#include <mutex>

#include "storage/metastore/options.h"
#include "storage/metastore/socket.h"
#include "storage/metastore/thrift.h"

namespace osmia::engine::metastore {

/// The server has answered a call, and says no. So nothing has changed.
class Refusal : public SqlError {
 public:
  /// The method does not exist in the server's version of Hive.
  static constexpr Thrift::FieldId kUnknownMethod = -1;
  static constexpr Thrift::FieldId kUndeclared = -2;

  Refusal(const SqlError& error, Thrift::FieldId exception) : SqlError(error), exception_(exception) {}

  /// The field of the method's result that holds the exception, which is how Thrift tells its class.
  Thrift::FieldId exception() const { return exception_; }

 private:
  Thrift::FieldId exception_;
};

struct Connection {
  Options options;
  size_t server;
  std::unique_ptr<Socket> socket;
};

/// Where a session keeps its connection between statements. One that is still giving rows may overlap the next.
class KeptConnection {
 public:
  std::optional<Connection> take();
  void keep(Connection connection);

 private:
  /// Guards connection_, and is not held during a call.
  std::mutex mutex_;
  std::optional<Connection> connection_;
};

/// Carries one statement's calls to whichever server answers. It connects on first use.
class Channel {
 public:
  Channel(std::shared_ptr<KeptConnection> kept, const StatementContext& context);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  const Options& options() const { return options_; }
  /// The server in use, for messages.
  const std::string& uri() const { return options_.servers[server_].uri; }

  /// Returns the result of a call that changes nothing. If the server fails, the next one is asked.
  Thrift ask(const std::string& method, const Thrift& arguments);
  /// A change is sent only once, as a server that has failed may have made it.
  void tell(const std::string& method, const Thrift& arguments);

 private:
  void connect();
  void connectToServer();
  void moveToNextServer();
  Socket::Patience patience(std::chrono::milliseconds timeout, std::chrono::milliseconds beforeCancelling) const;
  ThriftMessage exchange(const std::string& method, const Thrift& arguments, const Socket::Patience& patience);
  Thrift resultOf(const ThriftMessage& reply) const;

  std::shared_ptr<KeptConnection> kept_;
  const StatementContext& context_;
  Options options_;
  size_t server_ = 0;
  /// Null, or with no call under way.
  std::unique_ptr<Socket> socket_;
  int32_t sequence_ = 0;
};

}  // namespace osmia::engine::metastore
