#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/bytes.h"

// As much of the wire format of Protocol Buffers as ORC's metadata needs. A message is a list of numbered fields.

namespace osmia::engine::orc {

/// Zigzag coding numbers the integers 0, -1, 1, -2, ..., so that small ones of either sign have few bits.
template <typename Unsigned>
constexpr Unsigned toZigzag(Unsigned twosComplement) {
  return (twosComplement << 1) ^ (Unsigned{0} - (twosComplement >> (8 * sizeof(Unsigned) - 1)));
}
template <typename Unsigned>
constexpr Unsigned fromZigzag(Unsigned zigzag) {
  return (zigzag >> 1) ^ (Unsigned{0} - (zigzag & 1));
}

/// A view of a message. Each look-up passes over all of its fields, and throws if they are malformed. Of a field that
/// is given twice, the last counts.
class Message {
 public:
  Message() = default;
  explicit Message(std::string_view bytes) : bytes_(bytes) {}

  std::optional<uint64_t> number(uint32_t field) const;
  std::optional<int64_t> signedNumber(uint32_t field) const;
  std::optional<double> floating(uint32_t field) const;
  std::optional<std::string_view> text(uint32_t field) const;
  /// Empty if it is not there.
  Message message(uint32_t field) const { return Message(text(field).value_or("")); }

  // Repeated fields.
  std::vector<uint64_t> numbers(uint32_t field) const;
  std::vector<std::string_view> texts(uint32_t field) const;
  std::vector<Message> messages(uint32_t field) const;

 private:
  std::string_view bytes_;
};

class MessageWriter {
 public:
  MessageWriter& number(uint32_t field, uint64_t value);
  MessageWriter& signedNumber(uint32_t field, int64_t value) { return number(field, toZigzag<uint64_t>(value)); }
  MessageWriter& floating(uint32_t field, double value);
  MessageWriter& text(uint32_t field, std::string_view value);
  MessageWriter& message(uint32_t field, const MessageWriter& value) { return text(field, value.bytes()); }
  MessageWriter& numbers(uint32_t field, std::span<const uint64_t> values);

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace osmia::engine::orc
