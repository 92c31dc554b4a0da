#include "storage/metastore/thrift.h"

#include <algorithm>

#include "core/base/error.h"

namespace osmia::engine::metastore {
namespace {

/// A message starts with these two bytes, an unused one, and its kind.
constexpr int16_t kProtocolVersion = static_cast<int16_t>(0x8001);

/// Zero for a kind that is no number.
size_t numberSizeOf(Thrift::Kind kind) {
  switch (kind) {
    case Thrift::Kind::Bool:
    case Thrift::Kind::Byte: return 1;
    case Thrift::Kind::Int16: return 2;
    case Thrift::Kind::Int32: return 4;
    case Thrift::Kind::Int64:
    case Thrift::Kind::Double: return 8;
    default: return 0;
  }
}

template <typename Number>
void appendBigEndian(std::string& out, Number number, size_t size) {
  for (size_t byte = size; byte > 0; --byte)
    out += static_cast<char>(static_cast<uint64_t>(number) >> (8 * (byte - 1)));
}

}  // namespace

Thrift::Thrift(const Texts& texts) : kind_(Kind::List), elementKind_(Kind::Text), items_(texts.begin(), texts.end()) {}

Thrift::Thrift(const Parameters& parameters) : kind_(Kind::Map), keyKind_(Kind::Text), elementKind_(Kind::Text) {
  for (const auto& [key, value] : parameters) {
    items_.emplace_back(key);
    items_.emplace_back(value);
  }
}

Thrift Thrift::integer(Kind kind, int64_t value) {
  Thrift number;
  number.kind_ = kind;
  number.number_ = value;
  return number;
}

Thrift Thrift::list(Kind elementKind, std::vector<Thrift> elements) {
  Thrift list;
  list.kind_ = Kind::List;
  list.elementKind_ = elementKind;
  list.items_ = std::move(elements);
  return list;
}

Thrift Thrift::structOf(std::initializer_list<std::pair<FieldId, Thrift>> fields) {
  Thrift value;
  value.kind_ = Kind::Struct;
  for (const auto& [id, field] : fields) value.set(id, field);
  return value;
}

Texts Thrift::texts() const {
  Texts texts;
  for (const Thrift& element : items_) texts.push_back(element.text_);
  return texts;
}

Parameters Thrift::parameters() const {
  Parameters parameters;
  for (size_t key = 0; key + 1 < items_.size(); key += 2) parameters[items_[key].text_] = items_[key + 1].text_;
  return parameters;
}

const Thrift& Thrift::operator[](FieldId id) const {
  static const Thrift kAbsent;
  const auto found = std::ranges::find(ids_, id);
  return found == ids_.end() ? kAbsent : items_[found - ids_.begin()];
}

void Thrift::set(FieldId id, Thrift value) {
  if (kind_ != Kind::Struct) *this = structOf({});
  if (const auto found = std::ranges::find(ids_, id); found != ids_.end()) {
    items_[found - ids_.begin()] = std::move(value);
    return;
  }
  ids_.push_back(id);
  items_.push_back(std::move(value));
}

void Thrift::setText(FieldId id, const std::string& text) {
  if (text != (*this)[id].text()) set(id, text.empty() ? Thrift() : Thrift(text));
}

void Thrift::appendTo(std::string& out) const {
  switch (kind_) {
    case Kind::Text:
      appendBigEndian(out, text_.size(), 4);
      out += text_;
      return;
    case Kind::Struct:
      for (size_t i = 0; i < items_.size(); ++i) {
        if (items_[i].isAbsent()) continue;
        appendBigEndian(out, items_[i].kind_, 1);
        appendBigEndian(out, ids_[i], 2);
        items_[i].appendTo(out);
      }
      return appendBigEndian(out, Kind::Absent, 1);
    case Kind::Map:
    case Kind::Set:
    case Kind::List:
      if (kind_ == Kind::Map) appendBigEndian(out, keyKind_, 1);
      appendBigEndian(out, elementKind_, 1);
      appendBigEndian(out, kind_ == Kind::Map ? items_.size() / 2 : items_.size(), 4);
      for (const Thrift& item : items_) item.appendTo(out);
      return;
    default: return appendBigEndian(out, number_, numberSizeOf(kind_));
  }
}

std::string ThriftMessage::toBytes(bool isFramed) const {
  std::string bytes;
  appendBigEndian(bytes, kProtocolVersion, 2);
  appendBigEndian(bytes, kind, 2);
  Thrift(method).appendTo(bytes);
  appendBigEndian(bytes, sequence, 4);
  body.appendTo(bytes);
  std::string frameSize;
  if (isFramed) appendBigEndian(frameSize, bytes.size(), 4);
  return frameSize + bytes;
}

std::string ThriftReader::readBytes(size_t size) {
  byteCount_ += size;
  if (byteCount_ > kMostBytes) throw SqlError("its answer is larger than {} MB", kMostBytes >> 20);
  std::string bytes;
  while (bytes.size() < size) {
    if (received_.empty()) received_ = receive_();
    if (received_.empty()) throw SqlError("it closed the connection");
    const std::string_view part = received_.substr(0, size - bytes.size());
    bytes += part;
    received_.remove_prefix(part.size());
  }
  return bytes;
}

int64_t ThriftReader::readInteger(size_t size) {
  const std::string bytes = readBytes(size);
  uint64_t bits = static_cast<int8_t>(bytes.front()) < 0 ? UINT64_MAX : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(bits);
}

size_t ThriftReader::readCount() {
  const int64_t count = readInteger(4);
  if (count < 0) throw SqlError("its answer has a negative size");
  return count;
}

void ThriftReader::readFields(Thrift& value, size_t depth) {
  for (Thrift::Kind kind = readKind(); kind != Thrift::Kind::Absent; kind = readKind()) {
    value.ids_.push_back(static_cast<Thrift::FieldId>(readInteger(2)));
    value.items_.push_back(readValue(kind, depth + 1));
  }
}

Thrift ThriftReader::readValue(Thrift::Kind kind, size_t depth) {
  if (depth > kMostDepth) throw SqlError("its answer is nested more than {} deep", kMostDepth);
  if (++valueCount_ > kMostValues) throw SqlError("its answer has more than {} values", kMostValues);
  Thrift value;
  value.kind_ = kind;
  switch (kind) {
    case Thrift::Kind::Text: value.text_ = readBytes(readCount()); break;
    case Thrift::Kind::Struct: readFields(value, depth); break;
    case Thrift::Kind::Map:
    case Thrift::Kind::Set:
    case Thrift::Kind::List:
      if (kind == Thrift::Kind::Map) value.keyKind_ = readKind();
      value.elementKind_ = readKind();
      for (size_t left = readCount(); left > 0; --left) {
        if (kind == Thrift::Kind::Map) value.items_.push_back(readValue(value.keyKind_, depth + 1));
        value.items_.push_back(readValue(value.elementKind_, depth + 1));
      }
      break;
    default:
      if (numberSizeOf(kind) == 0)
        throw SqlError("its answer has a value of the unknown type {}", static_cast<int>(kind));
      value.number_ = readInteger(numberSizeOf(kind));
  }
  return value;
}

ThriftMessage ThriftReader::readMessage(bool isFramed) {
  if (isFramed) readInteger(4);  // The message shows where it ends.
  if (readInteger(2) != kProtocolVersion) throw SqlError("it does not answer in Thrift's binary protocol");
  ThriftMessage message{.kind = static_cast<ThriftMessage::Kind>(readInteger(2))};
  message.method = readBytes(readCount());
  message.sequence = static_cast<int32_t>(readInteger(4));
  message.body = readValue(Thrift::Kind::Struct, 0);
  return message;
}

}  // namespace osmia::engine::metastore
