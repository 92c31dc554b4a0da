#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// Thrift's binary protocol, as a server needs it: calls are read where they lie, and replies are only ever bytes.

namespace osmia::server {

/// The numbers are the protocol's.
enum class WireType : uint8_t {
  Stop = 0,
  Bool = 2,
  Byte = 3,
  Double = 4,
  Int16 = 6,
  Int32 = 8,
  Int64 = 10,
  Bytes = 11,
  Struct = 12,
  Map = 13,
  Set = 14,
  List = 15,
};

using FieldId = int16_t;

/// Of a number or a bool; 0 for any other type.
size_t fixedSizeOf(WireType type);

/// A view of one value in a call that has been checked. Asked for what it is not, it is empty or zero, as a field that
/// is not set.
class WireValue {
 public:
  WireValue() = default;
  WireValue(WireType type, std::string_view bytes) : type_(type), bytes_(bytes) {}

  bool isSet() const { return type_ != WireType::Stop; }
  /// Of an integer, an enum or a bool.
  int64_t number() const;
  std::string_view text() const;
  std::vector<std::string_view> texts() const;
  std::map<std::string, std::string> textsByKey() const;
  WireValue operator[](FieldId id) const;

 private:
  WireType type_ = WireType::Stop;
  std::string_view bytes_;
};

struct Call {
  std::string_view method;
  int32_t sequence = 0;
  /// Every method of the service has one argument, a struct.
  WireValue request;
};

/// Reads the call that `message` starts, which then outlives the result. Whenever the bytes run out, `receiveMore` adds
/// some or throws. A malformed call is a ConnectionError.
Call readCall(std::string& message, const std::function<void()>& receiveMore);

/// A struct that is being written, field by field.
class WireStruct {
 public:
  /// A number or a bool.
  WireStruct& add(FieldId id, WireType type, int64_t number);
  WireStruct& add(FieldId id, std::string_view text);
  WireStruct& add(FieldId id, const WireStruct& inner);
  WireStruct& add(FieldId id, const std::vector<WireStruct>& list);
  WireStruct& add(FieldId id, const std::map<std::string, std::string>& texts);
  WireStruct& add(FieldId id, const std::map<std::string, WireStruct>& structs);
  /// Of elements that are encoded already.
  WireStruct& addList(FieldId id, WireType elementType, size_t count, std::string_view elements);

  void appendTo(std::string& out) const;

 private:
  void beginField(FieldId id, WireType type);

  std::string fields_;
};

/// With U+FFFD for what is not UTF-8, on which clients in Python would fail.
std::string validText(std::string_view text);

/// As a value of the type Bytes.
void appendWireBytes(std::string& out, std::string_view bytes);

std::string replyTo(const Call& call, const WireStruct& response);
/// The exception by which a client learns that it can do without this method.
std::string unknownMethodReplyTo(const Call& call);

}  // namespace osmia::server
