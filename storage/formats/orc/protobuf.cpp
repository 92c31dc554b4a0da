#include "storage/formats/orc/protobuf.h"

#include <bit>

#include "core/base/error.h"

namespace osmia::engine::orc {
namespace {

/// The low three bits of a field's tag. The others are its number.
enum class WireType : uint8_t { Varint = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 };

struct WireValue {
  WireType type;
  uint64_t number = 0;
  std::string_view bytes = {};
};

[[noreturn]] void failAsMalformed() { throw SqlError("its metadata is damaged"); }

WireValue readWireValue(ByteReader& in, WireType type) {
  switch (type) {
    case WireType::Varint: return {type, in.readVarint()};
    case WireType::Fixed64: return {type, in.read<uint64_t>()};
    case WireType::Bytes: return {type, 0, in.readString()};
    case WireType::Fixed32: return {type, in.read<uint32_t>()};
  }
  failAsMalformed();
}

template <typename Visit>
void forEachValue(std::string_view message, uint32_t field, const Visit& visit) {
  try {
    for (ByteReader in(message); !in.atEnd();) {
      const uint64_t tag = in.readVarint();
      const WireValue value = readWireValue(in, static_cast<WireType>(tag & 7));
      if (tag >> 3 == field) visit(value);
    }
  } catch (const SqlError&) {
    failAsMalformed();
  }
}

std::optional<WireValue> lastValue(std::string_view message, uint32_t field, WireType type) {
  std::optional<WireValue> last;
  forEachValue(message, field, [&](const WireValue& value) {
    if (value.type == type) last = value;
  });
  return last;
}

ByteWriter startField(std::string& message, uint32_t field, WireType type) {
  ByteWriter out(message);
  out.writeVarint(uint64_t{field} << 3 | static_cast<uint8_t>(type));
  return out;
}

}  // namespace

std::optional<uint64_t> Message::number(uint32_t field) const {
  const auto value = lastValue(bytes_, field, WireType::Varint);
  return value ? std::optional(value->number) : std::nullopt;
}

std::optional<int64_t> Message::signedNumber(uint32_t field) const {
  const auto zigzag = number(field);
  return zigzag ? std::optional(static_cast<int64_t>(fromZigzag(*zigzag))) : std::nullopt;
}

std::optional<double> Message::floating(uint32_t field) const {
  const auto value = lastValue(bytes_, field, WireType::Fixed64);
  return value ? std::optional(std::bit_cast<double>(value->number)) : std::nullopt;
}

std::optional<std::string_view> Message::text(uint32_t field) const {
  const auto value = lastValue(bytes_, field, WireType::Bytes);
  return value ? std::optional(value->bytes) : std::nullopt;
}

std::vector<uint64_t> Message::numbers(uint32_t field) const {
  std::vector<uint64_t> all;
  forEachValue(bytes_, field, [&](const WireValue& value) {
    if (value.type == WireType::Varint) all.push_back(value.number);
    // Or they are packed, many to a field.
    for (ByteReader packed(value.bytes); !packed.atEnd();) all.push_back(packed.readVarint());
  });
  return all;
}

std::vector<std::string_view> Message::texts(uint32_t field) const {
  std::vector<std::string_view> all;
  forEachValue(bytes_, field, [&](const WireValue& value) {
    if (value.type == WireType::Bytes) all.push_back(value.bytes);
  });
  return all;
}

std::vector<Message> Message::messages(uint32_t field) const {
  const std::vector<std::string_view> all = texts(field);
  return {all.begin(), all.end()};
}

MessageWriter& MessageWriter::number(uint32_t field, uint64_t value) {
  startField(bytes_, field, WireType::Varint).writeVarint(value);
  return *this;
}

MessageWriter& MessageWriter::floating(uint32_t field, double value) {
  startField(bytes_, field, WireType::Fixed64).write(value);
  return *this;
}

MessageWriter& MessageWriter::text(uint32_t field, std::string_view value) {
  startField(bytes_, field, WireType::Bytes).writeString(value);
  return *this;
}

MessageWriter& MessageWriter::numbers(uint32_t field, std::span<const uint64_t> values) {
  if (values.empty()) return *this;
  std::string packed;
  for (const uint64_t value : values) ByteWriter(packed).writeVarint(value);
  return text(field, packed);
}

}  // namespace osmia::engine::orc
