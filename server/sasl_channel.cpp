#include "server/sasl_channel.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/big_endian.h"
#include "server/errors.h"

namespace osmia::server {
namespace {

/// A client that is set up for another transport gives itself away by its first byte.
std::string_view adviceForFirstByte(uint8_t byte) {
  switch (byte) {
    case 0x80: return "the client does not log in; leave auth=noSasl out";
    case 0x16: return "the client wants TLS, which the server has no certificate for";
    case 'G':
    case 'P': return "the client speaks HTTP; use transportMode=binary";
    default: return "the client does not speak Thrift with SASL";
  }
}

}  // namespace

void SaslChannel::receive(size_t size, std::string& out) {
  constexpr size_t kMostAtOnce = 64 << 10;
  for (size_t left = size; left > 0;) {
    const size_t before = out.size();
    out.resize(before + std::min(left, kMostAtOnce));
    const size_t count = stream_.readSome(out.data() + before, out.size() - before);
    out.resize(before + count);
    left -= count;
  }
}

int64_t SaslChannel::receiveInteger(size_t size) {
  std::string bytes;
  receive(size, bytes);
  return readBigEndian(bytes);
}

std::string SaslChannel::receiveLoginPayload() {
  const auto size = static_cast<uint32_t>(receiveInteger(4));
  if (size > kMostLoginBytes) refuseLogin(fmt::format("a login is larger than {} bytes", kMostLoginBytes));
  std::string payload;
  receive(size, payload);
  return payload;
}

Login SaslChannel::readLogin() {
  if (const auto first = static_cast<uint8_t>(receiveInteger(1)); Status{first} != Status::Start)
    refuseLogin(std::string(adviceForFirstByte(first)));
  const bool isPlain = receiveLoginPayload() == "PLAIN";
  // Java says that it is complete, and Python only that it goes on.
  const auto status = static_cast<Status>(receiveInteger(1));
  const std::string response = receiveLoginPayload();
  if (!isPlain) refuseLogin("the only way to log in is with a user name and a password, by SASL PLAIN");
  // The name to act as, the name to log in with, and the password.
  if ((status != Status::Ok && status != Status::Complete) || std::ranges::count(response, '\0') != 2)
    refuseLogin("the login is malformed");
  const size_t user = response.find('\0') + 1;
  const size_t password = response.rfind('\0') + 1;
  return {response.substr(user, password - 1 - user), response.substr(password)};
}

void SaslChannel::sendStatus(Status status, std::string_view payload) {
  std::string message(1, static_cast<char>(status));
  appendWireBytes(message, payload);
  stream_.write(message);
}

void SaslChannel::acceptLogin() { sendStatus(Status::Complete, ""); }

void SaslChannel::refuseLogin(const std::string& reason) {
  sendStatus(Status::Bad, reason);
  throw ConnectionError(reason);
}

void SaslChannel::receiveFrame(std::string& message) {
  const auto size = static_cast<uint32_t>(receiveInteger(4));
  if (size == 0) throw ConnectionError("a frame is empty");
  if (message.size() + size > kMostCallBytes)
    throw ConnectionError(fmt::format("a call is larger than {} MB", kMostCallBytes >> 20));
  receive(size, message);
}

Call SaslChannel::readCall(std::string& message) {
  message.clear();
  return server::readCall(message, [&] { receiveFrame(message); });
}

void SaslChannel::writeFrame(std::string_view message) {
  std::string frame;
  appendWireBytes(frame, message);
  stream_.write(frame);
}

}  // namespace osmia::server
