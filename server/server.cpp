#include "server/server.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>

namespace osmia::server {
namespace {

/// How often deadlines are looked at.
constexpr std::chrono::milliseconds kTick(100);

/// Further ones wait in the system's queue, so strangers cannot make the server start threads without end.
constexpr ptrdiff_t kMostLoggingIn = 128;

}  // namespace

Server::Server(Database database, ServerOptions options) : state_{std::move(database), std::move(options)} {
  ServerOptions& given = state_.options;
  if (given.password.empty()) throw Error("the server needs a password");
  const Endpoint endpoint = Endpoint::of(given.host, given.port);
  if (!given.certificateFile.empty()) {
    state_.tls.emplace(given.certificateFile, given.keyFile);
    given.guest.hiddenPaths.push_back(given.keyFile);
  } else if (!endpoint.isLoopback()) {
    throw Error(
        fmt::format("`{}` is not a loopback address, so it needs TLS: give --tls-cert and --tls-key", given.host));
  }
  state_.database.connect(given.guest);  // A bad setting or path shows now, and not to the first client.
  listener_ = Socket::listenAt(endpoint);
  wakeUps_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

Server::~Server() {
  clients_.clear();
  close(wakeUps_);
}

void Server::wake() const noexcept { eventfd_write(wakeUps_, 1); }

void Server::stop() noexcept {
  isStopping_ = true;
  wake();
}

bool Server::run() {
  constexpr std::chrono::seconds kTimeToStop(10);
  std::optional<Clock::time_point> stopsBy;
  while (!stopsBy || Clock::now() < *stopsBy) {
    if (isStopping_ && !stopsBy) {
      stopsBy = Clock::now() + kTimeToStop;
      listener_.reset();
      for (Client& client : clients_) client.dismiss();
    }
    clients_.remove_if([](const Client& client) { return client.hasEnded(); });
    for (Client& client : clients_) client.watch(Clock::now());
    if (stopsBy && clients_.empty()) return true;
    waitForEvents();
  }
  return false;
}

/// A login takes an instant. So one that has not come within a second gives its place up, if that is wanted.
bool Server::makeRoomForLogin() {
  if (std::ranges::count_if(clients_, &Client::isLoggingIn) < kMostLoggingIn) return true;
  for (Client& client : clients_) {
    if (client.isLoggingIn() && client.silentSince() < Clock::now() - std::chrono::seconds(1)) client.dismiss();
  }
  return false;
}

void Server::waitForEvents() {
  constexpr int kUnwatched = -1;
  const bool accepts = listener_ && Clock::now() >= acceptsFrom_ && makeRoomForLogin();
  std::vector<pollfd> watched{{wakeUps_, POLLIN}, {accepts ? listener_->descriptor() : kUnwatched, POLLIN}};
  // A client's own thread may be waiting for a statement, and so not see that the client has hung up.
  for (const Client& client : clients_)
    watched.push_back({client.isLeaving() ? kUnwatched : client.descriptor(), POLLRDHUP});
  const bool hasDeadlines = !clients_.empty() || !accepts;
  if (poll(watched.data(), watched.size(), hasDeadlines ? static_cast<int>(kTick.count()) : -1) <= 0) return;

  eventfd_t count = 0;
  eventfd_read(wakeUps_, &count);
  auto event = watched.begin() + 2;
  for (Client& client : clients_) {
    if (event++->revents != 0) client.dismiss();
  }
  if (watched[1].revents != 0) acceptClient();
}

void Server::acceptClient() {
  try {
    if (std::unique_ptr<Socket> socket = listener_->accept()) {
      clients_.emplace_back(std::move(socket), state_, [this] { wake(); });
      return;
    }
  } catch (const std::system_error& error) {
    state_.options.log(fmt::format("cannot serve a further client: {}", error.what()));
  }
  acceptsFrom_ = Clock::now() + kTick;
}

}  // namespace osmia::server
