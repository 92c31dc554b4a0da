#include "storage/metastore/channel.h"

#include <thread>
#include <utility>

#include "core/base/ascii.h"
#include "core/text/utf8.h"

namespace osmia::engine::metastore {
namespace {

using std::chrono::milliseconds;

/// A change that is under way gets time to finish after a cancellation, so that its outcome is known.
constexpr milliseconds kGraceForChanges(3000);

/// A server's message may go on with a Java stack.
std::string firstLineOf(std::string_view message) {
  constexpr size_t kMostCharacters = 500;
  std::string line;
  appendValidUtf8(line, message.substr(0, std::min(message.find('\n'), skipCharacters(message, kMostCharacters))));
  return line;
}

}  // namespace

std::optional<Connection> KeptConnection::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(connection_, std::nullopt);
}

void KeptConnection::keep(Connection connection) {
  const std::lock_guard lock(mutex_);
  connection_ = std::move(connection);
}

Channel::Channel(std::shared_ptr<KeptConnection> kept, const StatementContext& context)
    : kept_(std::move(kept)), context_(context), options_(context) {
  std::optional<Connection> earlier = kept_->take();
  if (!earlier || earlier->options != options_) return;
  server_ = earlier->server;
  socket_ = std::move(earlier->socket);
}

Channel::~Channel() { kept_->keep({std::move(options_), server_, std::move(socket_)}); }

Socket::Patience Channel::patience(milliseconds timeout, milliseconds beforeCancelling) const {
  return {timeout, [this, beforeCancelling](milliseconds waited) {
            if (waited >= beforeCancelling) context_.checkCancelled();
          }};
}

void Channel::moveToNextServer() { server_ = (server_ + 1) % options_.servers.size(); }

void Channel::connectToServer() {
  const Server& server = options_.servers[server_];
  const Socket::Patience waiting = patience(options_.connectTimeout, {});
  socket_ = Socket::connect(server.host, server.port, waiting);
  // As Hive's client does, it goes on if the server declines.
  if (options_.sendsUser) exchange("set_ugi", Thrift::structOf({{1, options_.user}, {2, Texts()}}), waiting);
}

void Channel::connect() {
  if (socket_ && socket_->isQuiet()) return;
  std::vector<std::string> failures;
  for (uint64_t round = 0; round < options_.connectRounds; ++round) {
    constexpr milliseconds kStep(20);
    for (milliseconds slept{}; round > 0 && slept < options_.delayBetweenRounds; slept += kStep) {
      context_.checkCancelled();
      std::this_thread::sleep_for(kStep);
    }
    for (failures.clear(); failures.size() < options_.servers.size(); moveToNextServer()) {
      try {
        return connectToServer();
      } catch (const SqlError& failure) {
        failures.push_back(fmt::format("`{}`: {}", uri(), failure.what()));
      }
    }
  }
  throw SqlError("cannot reach the Metastore at {}", joinText(failures, "; nor at "))
      .withHint(
          "Check hive.metastore.uris and hive.metastore.thrift.framed.transport.enabled. A Metastore that demands "
          "Kerberos (SASL) or SSL is not supported.");
}

ThriftMessage Channel::exchange(const std::string& method, const Thrift& arguments, const Socket::Patience& patience) {
  std::unique_ptr<Socket> socket = std::move(socket_);  // After any failure, it is closed.
  const ThriftMessage call{ThriftMessage::Kind::Call, method, ++sequence_, arguments};
  socket->send(call.toBytes(options_.isFramed), patience);
  ThriftMessage reply = ThriftReader([&] { return socket->receive(patience); }).readMessage(options_.isFramed);
  if (reply.kind == ThriftMessage::Kind::Call || reply.method != method || reply.sequence != call.sequence)
    throw SqlError("its answer is not to the call that was sent");
  socket_ = std::move(socket);
  return reply;
}

Thrift Channel::resultOf(const ThriftMessage& reply) const {
  const auto refusal = [&](const Thrift& exception, Thrift::FieldId id) {
    const std::string reason = firstLineOf(exception[1].text());
    return Refusal(SqlError("the Metastore at `{}` refused {}: {}", uri(), reply.method, reason), id);
  };
  if (reply.kind == ThriftMessage::Kind::Exception) {
    constexpr int64_t kUnknownMethodCode = 1;
    throw refusal(reply.body,
                  reply.body[2].number() == kUnknownMethodCode ? Refusal::kUnknownMethod : Refusal::kUndeclared);
  }
  for (const Thrift::FieldId id : reply.body.fieldIds()) {
    if (id != 0) throw refusal(reply.body[id], id);
  }
  return reply.body[0];
}

Thrift Channel::ask(const std::string& method, const Thrift& arguments) {
  context_.checkCancelled();
  std::optional<ThriftMessage> reply;
  // The first server is asked twice, since a firewall may have dropped the connection while it was kept.
  for (size_t attempt = 0; !reply; ++attempt) {
    connect();
    try {
      reply = exchange(method, arguments, patience(options_.timeout, {}));
    } catch (const SqlError& failure) {
      if (attempt == options_.servers.size())
        throw SqlError("the Metastore at `{}` failed during {}: {}", uri(), method, failure.what());
      moveToNextServer();
    }
  }
  Thrift result = resultOf(*reply);
  if (result.isAbsent()) throw SqlError("the Metastore at `{}` gave no result for {}", uri(), method);
  return result;
}

void Channel::tell(const std::string& method, const Thrift& arguments) {
  connect();
  ThriftMessage reply;
  try {
    reply = exchange(method, arguments, patience(options_.timeout, kGraceForChanges));
  } catch (const SqlError& failure) {
    throw SqlError("the Metastore at `{}` failed during {}: {}", uri(), method, failure.what())
        .withHint("It may have made that change. Look before you run the statement again.");
  }
  resultOf(reply);
}

}  // namespace osmia::engine::metastore
