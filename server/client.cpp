#include "server/client.h"

#include <fmt/format.h>

#include "server/errors.h"

namespace osmia::server {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToLogIn = 10s;
constexpr auto kTimeToLeave = 2s;
/// It makes guessing slow.
constexpr auto kPauseAfterWrongPassword = 250ms;

/// Its time does not depend on how much of the password is right.
bool isPassword(std::string_view given, std::string_view password) {
  size_t difference = given.size() ^ password.size();
  for (size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<uint8_t>(given[i] ^ password[i % password.size()]);
  return difference == 0;
}

}  // namespace

Client::Client(std::unique_ptr<Socket> socket, ServerState& server, std::function<void()> onChange)
    : socket_(std::move(socket)), server_(server), onChange_(std::move(onChange)), thread_([this] { serve(); }) {}

Client::~Client() {
  socket_->disconnect();
  thread_.join();
}

/// The user's name is left out, since people type their password in its place.
void Client::log(std::string_view what) const {
  server_.options.log(fmt::format("{}: {}", socket_->endpoint().toString(), what));
}

void Client::serve() {
  try {
    const std::unique_ptr<Stream> encrypted = server_.tls ? server_.tls->accept(*socket_) : nullptr;
    SaslChannel channel(encrypted ? *encrypted : *socket_);
    GuestOptions guest = server_.options.guest;
    guest.name = logIn(channel);
    silentSince_ = Clock::now();
    service_ = &ownService_.emplace(server_.database, std::move(guest), server_.sessions);
    onChange_();
    answerCalls(channel);
  } catch (const Disconnected&) {
    // That is how every connection ends.
  } catch (const std::exception& error) {
    log(error.what());
  }
  if (isCounted_) --server_.connectionCount;
  if (ownService_) ownService_->closeSessions();
  hasEnded_ = true;
  onChange_();
}

std::string Client::logIn(SaslChannel& channel) {
  const ServerOptions& options = server_.options;
  const Login login = channel.readLogin();
  if (!isPassword(login.password, options.password)) {
    std::this_thread::sleep_for(kPauseAfterWrongPassword);
    channel.refuseLogin("the password is wrong");
  }
  if (++server_.connectionCount > options.mostConnections) {
    --server_.connectionCount;
    channel.refuseLogin(fmt::format("the server has {} connection(s), which is its limit", options.mostConnections));
  }
  isCounted_ = true;
  channel.acceptLogin();
  return login.user;
}

void Client::answerCalls(SaslChannel& channel) {
  while (true) {
    std::string message;
    const Call call = channel.readCall(message);
    silentSince_ = Clock::time_point::max();
    const std::string reply = ownService_->answer(call);
    silentSince_ = Clock::now();
    channel.writeFrame(reply);
    silentSince_ = Clock::now();
  }
}

void Client::dismiss() {
  if (isLeaving()) return;
  leavesBy_ = Clock::now() + kTimeToLeave;
  socket_->stopReading();
}

void Client::watch(Clock::time_point now) {
  Service* service = service_;
  // A call that was under way may start a statement after the client was dismissed, so they are stopped every time.
  if (service != nullptr) {
    service->forEachOperation([&](Operation& operation) {
      if (isLeaving()) operation.requestStop();
      operation.stopIfOverdue(now);
      if (operation.status().state == Operation::State::Running) lastSeenRunning_ = now;
    });
  }
  if (isLeaving()) {
    if (now >= *leavesBy_) socket_->disconnect();
    return;
  }
  const std::chrono::seconds patience = service != nullptr ? server_.options.idleTimeout : kTimeToLogIn;
  if (std::max(silentSince_.load(), lastSeenRunning_) >= now - patience) return;
  log(fmt::format("closed after {} s {}", patience.count(), service != nullptr ? "of silence" : "without a login"));
  dismiss();
}

}  // namespace osmia::server
