#include "server/thrift.h"

#include <fmt/format.h>

#include "osmia/sql_text.h"
#include "server/big_endian.h"
#include "server/errors.h"

namespace osmia::server {
namespace {

/// A message starts with the protocol's version and its own kind.
enum MessageStart : uint32_t { kCall = 0x80010001, kReply = 0x80010002, kException = 0x80010003 };

/// Walks over encoded values. It allocates nothing, so a count that a client has made up costs nothing.
class Cursor {
 public:
  /// Gives the same bytes and some more.
  using Extend = std::function<std::string_view()>;

  explicit Cursor(std::string_view bytes, Extend extend = nullptr) : bytes_(bytes), extend_(std::move(extend)) {}

  size_t position() const { return position_; }

  std::string_view take(size_t size) {
    while (bytes_.size() - position_ < size) bytes_ = extend_();
    position_ += size;
    return bytes_.substr(position_ - size, size);
  }

  int64_t takeInteger(size_t size) { return readBigEndian(take(size)); }
  WireType takeType() { return static_cast<WireType>(takeInteger(1)); }
  std::string_view takeBytes() { return take(takeCount()); }

  size_t takeCount() {
    const int64_t count = takeInteger(4);
    if (count < 0) throw ConnectionError("a call holds a negative size");
    return count;
  }

  WireValue takeValue(WireType type) {
    const size_t start = position_;
    skip(type);
    return {type, bytes_.substr(start, position_ - start)};
  }

  void skip(WireType type, size_t depth = 0) {
    constexpr size_t kMostDepth = 32;
    if (depth > kMostDepth) throw ConnectionError(fmt::format("a call is nested more than {} deep", kMostDepth));
    if (const size_t size = fixedSizeOf(type); size > 0) {
      take(size);
    } else if (type == WireType::Bytes) {
      takeBytes();
    } else if (type == WireType::Struct) {
      for (WireType field = takeType(); field != WireType::Stop; field = takeType()) {
        take(sizeof(FieldId));
        skip(field, depth + 1);
      }
    } else if (type == WireType::Map) {
      const WireType key = takeType();
      const WireType value = takeType();
      for (size_t left = takeCount(); left > 0; --left) {
        skip(key, depth + 1);
        skip(value, depth + 1);
      }
    } else if (type == WireType::List || type == WireType::Set) {
      const WireType element = takeType();
      for (size_t left = takeCount(); left > 0; --left) skip(element, depth + 1);
    } else {
      throw ConnectionError(fmt::format("a call holds the unknown type {}", static_cast<int>(type)));
    }
  }

 private:
  std::string_view bytes_;
  /// Null for a value that has been checked, which never runs out.
  Extend extend_;
  size_t position_ = 0;
};

void appendType(std::string& out, WireType type) { out += static_cast<char>(type); }
void appendCount(std::string& out, size_t count) { appendBigEndian(out, static_cast<int64_t>(count), 4); }

std::string messageOf(MessageStart start, const Call& call, const WireStruct& body) {
  std::string message;
  appendBigEndian(message, start, 4);
  appendWireBytes(message, call.method);
  appendBigEndian(message, call.sequence, 4);
  body.appendTo(message);
  return message;
}

}  // namespace

size_t fixedSizeOf(WireType type) {
  switch (type) {
    case WireType::Bool:
    case WireType::Byte: return 1;
    case WireType::Int16: return 2;
    case WireType::Int32: return 4;
    case WireType::Int64:
    case WireType::Double: return 8;
    default: return 0;
  }
}

int64_t WireValue::number() const {
  return fixedSizeOf(type_) > 0 && type_ != WireType::Double ? readBigEndian(bytes_) : 0;
}

std::string_view WireValue::text() const { return type_ == WireType::Bytes ? Cursor(bytes_).takeBytes() : ""; }

std::vector<std::string_view> WireValue::texts() const {
  std::vector<std::string_view> texts;
  Cursor cursor(bytes_);
  if (type_ != WireType::List || cursor.takeType() != WireType::Bytes) return texts;
  for (size_t left = cursor.takeCount(); left > 0; --left) texts.push_back(cursor.takeBytes());
  return texts;
}

std::map<std::string, std::string> WireValue::textsByKey() const {
  std::map<std::string, std::string> texts;
  Cursor cursor(bytes_);
  if (type_ != WireType::Map) return texts;
  const WireType keyType = cursor.takeType();
  const WireType valueType = cursor.takeType();
  for (size_t left = cursor.takeCount(); left > 0; --left) {
    const std::string key(cursor.takeValue(keyType).text());
    texts[key] = cursor.takeValue(valueType).text();
  }
  return texts;
}

WireValue WireValue::operator[](FieldId id) const {
  if (type_ != WireType::Struct) return {};
  Cursor cursor(bytes_);
  for (WireType type = cursor.takeType(); type != WireType::Stop; type = cursor.takeType()) {
    if (cursor.takeInteger(sizeof(FieldId)) == id) return cursor.takeValue(type);
    cursor.skip(type);
  }
  return {};
}

Call readCall(std::string& message, const std::function<void()>& receiveMore) {
  Cursor checking(message, [&]() -> std::string_view {
    receiveMore();
    return message;
  });
  if (static_cast<uint32_t>(checking.takeInteger(4)) != kCall)
    throw ConnectionError("a frame holds no call in Thrift's binary protocol");
  checking.takeBytes();
  checking.take(4);
  checking.skip(WireType::Struct);
  if (checking.position() != message.size()) throw ConnectionError("a frame holds more than one call");

  // Only now do the bytes stay where they are.
  Cursor cursor(std::string_view(message).substr(4));
  const std::string_view method = cursor.takeBytes();
  const auto sequence = static_cast<int32_t>(cursor.takeInteger(4));
  return {method, sequence, cursor.takeValue(WireType::Struct)[1]};
}

std::string validText(std::string_view text) {
  std::string valid;
  appendValidUtf8(valid, text);
  return valid;
}

void appendWireBytes(std::string& out, std::string_view bytes) {
  appendCount(out, bytes.size());
  out += bytes;
}

void WireStruct::beginField(FieldId id, WireType type) {
  appendType(fields_, type);
  appendBigEndian(fields_, id, sizeof(id));
}

WireStruct& WireStruct::add(FieldId id, WireType type, int64_t number) {
  beginField(id, type);
  appendBigEndian(fields_, number, fixedSizeOf(type));
  return *this;
}

WireStruct& WireStruct::add(FieldId id, std::string_view text) {
  beginField(id, WireType::Bytes);
  appendWireBytes(fields_, text);
  return *this;
}

WireStruct& WireStruct::add(FieldId id, const WireStruct& inner) {
  beginField(id, WireType::Struct);
  inner.appendTo(fields_);
  return *this;
}

WireStruct& WireStruct::add(FieldId id, const std::vector<WireStruct>& list) {
  addList(id, WireType::Struct, list.size(), "");
  for (const WireStruct& element : list) element.appendTo(fields_);
  return *this;
}

WireStruct& WireStruct::add(FieldId id, const std::map<std::string, std::string>& texts) {
  beginField(id, WireType::Map);
  appendType(fields_, WireType::Bytes);
  appendType(fields_, WireType::Bytes);
  appendCount(fields_, texts.size());
  for (const auto& [key, text] : texts) {
    appendWireBytes(fields_, key);
    appendWireBytes(fields_, text);
  }
  return *this;
}

WireStruct& WireStruct::add(FieldId id, const std::map<std::string, WireStruct>& structs) {
  beginField(id, WireType::Map);
  appendType(fields_, WireType::Bytes);
  appendType(fields_, WireType::Struct);
  appendCount(fields_, structs.size());
  for (const auto& [key, inner] : structs) {
    appendWireBytes(fields_, key);
    inner.appendTo(fields_);
  }
  return *this;
}

WireStruct& WireStruct::addList(FieldId id, WireType elementType, size_t count, std::string_view elements) {
  beginField(id, WireType::List);
  appendType(fields_, elementType);
  appendCount(fields_, count);
  fields_ += elements;
  return *this;
}

void WireStruct::appendTo(std::string& out) const {
  out += fields_;
  appendType(out, WireType::Stop);
}

std::string replyTo(const Call& call, const WireStruct& response) {
  constexpr FieldId kResult = 0;
  return messageOf(kReply, call, WireStruct().add(kResult, response));
}

std::string unknownMethodReplyTo(const Call& call) {
  constexpr int kUnknownMethod = 1;
  return messageOf(kException, call,
                   WireStruct().add(1, "Invalid method name").add(2, WireType::Int32, kUnknownMethod));
}

}  // namespace osmia::server
