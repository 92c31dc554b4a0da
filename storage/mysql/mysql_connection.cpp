#include "storage/mysql/mysql_connection.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <utility>

#include "storage/mysql/login_guard.h"
#include "storage/mysql/mysql_text.h"

namespace osmia::engine {
namespace {

/// A machine that vanishes closes no socket. With these probes, that is noticed within a minute.
void probeWhenIdle(int socket) {
  const auto set = [&](int level, int option, int value) { setsockopt(socket, level, option, &value, sizeof(value)); };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 20);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_KEEPCNT, 4);
}

// The library makes its socket a blocking one as soon as it is connected, so that its TLS reads and writes would never
// come back to be cancelled. These two undo that.

/// During the login, which cannot be interrupted to change the mode, a time limit has the same effect.
void limitBlocking(int socket) {
  const timeval limit{.tv_usec = 10'000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) setsockopt(socket, SOL_SOCKET, option, &limit, sizeof(limit));
}

void stopBlocking(int socket) { fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK); }

}  // namespace

MysqlConnection::Handles::~Handles() {
  const ClientLibrary& client = ClientLibrary::get();
  if (unreadRows != nullptr) {
    // Freeing a result reads it to its end, unless the socket is gone.
    shutdown(client.socket(session), SHUT_RDWR);
    client.freeResult(unreadRows);
  }
  client.close(session);
}

MysqlConnection::MysqlConnection(const MysqlServer& server, const StatementContext* context)
    : context_(context), address_(fmt::format("{}:{}", server.host, server.port)), timeout_(server.connectTimeout) {
  handles_.session = client_.create(nullptr);
  if (handles_.session == nullptr) throw std::bad_alloc();
  setOptions();
  connect(server);
  timeout_ = server.replyTimeout;
  setUpSession(server);
}

void MysqlConnection::setOptions() const {
  // Calls that can be suspended run on a stack of their own, which name lookup and TLS must fit in.
  const size_t stackBytes = size_t{1} << 20;
  // As in JDBC, `localhost` means TCP and not the Unix socket.
  const unsigned protocol = MYSQL_PROTOCOL_TCP;
  // LOCAL INFILE would let the server ask for any file on this machine.
  const unsigned sendsFiles = 0;
  client_.set(handles_.session, MYSQL_OPT_NONBLOCK, &stackBytes);
  client_.set(handles_.session, MYSQL_OPT_PROTOCOL, &protocol);
  client_.set(handles_.session, MYSQL_OPT_LOCAL_INFILE, &sendsFiles);
  client_.set(handles_.session, MYSQL_SET_CHARSET_NAME, "utf8mb4");
}

/// The library's TLS handshake is not suspended when it has to wait. While this lives, the library waits through the
/// connection, so that a handshake too can be cancelled and can time out.
class MysqlConnection::HandshakeWaits {
 public:
  explicit HandshakeWaits(const MysqlConnection& connection) : connection_(connection) {
    connection.client_.set(connection.handles_.session, MARIADB_OPT_IO_WAIT, reinterpret_cast<void*>(&wait));
    current = this;
  }
  HandshakeWaits(const HandshakeWaits&) = delete;
  ~HandshakeWaits() {
    connection_.client_.setOption(connection_.handles_.session, MARIADB_OPT_IO_WAIT, nullptr);
    current = nullptr;
  }

  void throwIfInterrupted() const {
    if (interruption_) std::rethrow_exception(interruption_);
  }

 private:
  /// Returns 0 for a timeout. No exception may pass through the library.
  static int wait(my_socket, my_bool isRead, int) noexcept {
    try {
      current->connection_.waitFor(isRead != 0 ? MYSQL_WAIT_READ : MYSQL_WAIT_WRITE);
      return 1;
    } catch (...) {
      current->interruption_ = std::current_exception();
      return 0;
    }
  }

  /// The library passes no argument that could lead here.
  static inline thread_local HandshakeWaits* current = nullptr;
  const MysqlConnection& connection_;
  std::exception_ptr interruption_;
};

void MysqlConnection::connect(const MysqlServer& server) {
  LoginGuard guard(handles_.session, server, address_);
  const HandshakeWaits handshake(*this);
  const char* database = server.database.empty() || server.createsDatabase ? nullptr : server.database.c_str();
  MYSQL* connected = nullptr;
  complete(client_.startConnect(&connected, handles_.session, server.host.c_str(), server.user.c_str(),
                                server.password.c_str(), database, server.port, nullptr, 0),
           [&](int events) {
             limitBlocking(client_.socket(handles_.session));
             if ((events & MYSQL_WAIT_TIMEOUT) == 0) guard.awaitGreeting([&] { waitFor(MYSQL_WAIT_READ); });
             return client_.resumeConnect(&connected, handles_.session, events);
           });
  handshake.throwIfInterrupted();
  guard.checkOutcome();
  if (connected == nullptr) throwIfFailed();
  stopBlocking(client_.socket(handles_.session));
  probeWhenIdle(client_.socket(handles_.session));
}

void MysqlConnection::setUpSession(const MysqlServer& server) {
  // A server may ignore the character set of the handshake, and would drop a reader that pauses for a minute.
  execute(fmt::format("SET NAMES utf8mb4{}, SESSION net_write_timeout = 86400",
                      server.collation.empty() ? "" : " COLLATE " + mysqlName(server.collation)));
  if (server.createsDatabase && !server.database.empty()) {
    execute("CREATE DATABASE IF NOT EXISTS " + mysqlName(server.database));
    execute("USE " + mysqlName(server.database));
  }
  for (const std::string& sql : server.setUpStatements) executeUsersOwn(sql);
}

void MysqlConnection::executeUsersOwn(std::string_view sql) {
  execute(sql);
  while (nextRow()) continue;
  // A collation that the statement chose stays, if it is one of utf8mb4.
  execute(
      "SET character_set_client = utf8mb4, character_set_results = utf8mb4, collation_connection = "
      "IF(@@character_set_connection = 'utf8mb4', @@collation_connection, 'utf8mb4_general_ci')");
}

void MysqlConnection::execute(std::string_view sql) {
  if (context_ != nullptr) context_->checkCancelled();
  int failed = 0;
  complete(client_.startQuery(&failed, handles_.session, sql.data(), sql.size()),
           [&](int events) { return client_.resumeQuery(&failed, handles_.session, events); });
  if (failed != 0) throwIfFailed();
  handles_.unreadRows = client_.streamResult(handles_.session);
}

std::span<const MYSQL_FIELD> MysqlConnection::fields() const {
  if (handles_.unreadRows == nullptr) return {};
  return {client_.fields(handles_.unreadRows), client_.fieldCount(handles_.unreadRows)};
}

bool MysqlConnection::nextRow() {
  if (handles_.unreadRows == nullptr) return false;
  complete(client_.startFetch(&row_, handles_.unreadRows),
           [&](int events) { return client_.resumeFetch(&row_, handles_.unreadRows, events); });
  if (row_ == nullptr) {
    throwIfFailed();
    client_.freeResult(std::exchange(handles_.unreadRows, nullptr));
    return false;
  }
  lengths_ = client_.lengths(handles_.unreadRows);
  return true;
}

void MysqlConnection::complete(int awaited, const std::function<int(int events)>& resume) {
  try {
    while (awaited != 0) awaited = resume(waitFor(awaited));
  } catch (...) {
    // A suspended call cannot be dropped, only made to fail.
    shutdown(client_.socket(handles_.session), SHUT_RDWR);
    while (awaited != 0) awaited = resume(MYSQL_WAIT_TIMEOUT);
    throw;
  }
}

int MysqlConnection::waitFor(int awaited) const {
  constexpr int kMillisecondsBetweenChecks = 50;
  const int events =
      ((awaited & MYSQL_WAIT_READ) != 0 ? POLLIN : 0) | ((awaited & MYSQL_WAIT_WRITE) != 0 ? POLLOUT : 0);
  pollfd socket{client_.socket(handles_.session), static_cast<short>(events), 0};
  const auto deadline = std::chrono::steady_clock::now() + timeout_;
  while (poll(&socket, 1, kMillisecondsBetweenChecks) <= 0) {
    if (context_ != nullptr) context_->checkCancelled();
    if (timeout_.count() > 0 && std::chrono::steady_clock::now() > deadline) {
      throw SqlError("MySQL at {} has not answered for {} ms", address_, timeout_.count())
          .withHint("The jdbc options connectTimeout and socketTimeout set this limit.");
    }
  }
  return awaited & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE);
}

void MysqlConnection::throwIfFailed() const {
  if (const unsigned number = client_.errorNumber(handles_.session); number != 0)
    throw SqlError("MySQL at {}: {} (error {})", address_, client_.errorText(handles_.session), number);
}

}  // namespace osmia::engine
