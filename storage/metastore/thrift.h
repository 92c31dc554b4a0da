#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// Thrift's binary protocol. A message says the type of each of its fields, so it is read into a tree without knowing
// what the fields mean. Those that a later Hive has added thus go back to the server as they came.

namespace osmia::engine::metastore {

using Texts = std::vector<std::string>;
using Parameters = std::map<std::string, std::string>;

/// A value of any of Thrift's types. Asked for what it is not, it is empty or zero, as a field that is not set.
class Thrift {
 public:
  /// The numbers are the protocol's.
  enum class Kind : uint8_t {
    Absent = 0,
    Bool = 2,
    Byte = 3,
    Double = 4,
    Int16 = 6,
    Int32 = 8,
    Int64 = 10,
    Text = 11,
    Struct = 12,
    Map = 13,
    Set = 14,
    List = 15,
  };
  using FieldId = int16_t;

  Thrift() = default;
  Thrift(std::string text) : kind_(Kind::Text), text_(std::move(text)) {}
  Thrift(const Texts& texts);
  Thrift(const Parameters& parameters);
  static Thrift boolean(bool value) { return integer(Kind::Bool, value ? 1 : 0); }
  static Thrift integer(Kind kind, int64_t value);
  static Thrift list(Kind elementKind, std::vector<Thrift> elements);
  static Thrift structOf(std::initializer_list<std::pair<FieldId, Thrift>> fields);

  bool isAbsent() const { return kind_ == Kind::Absent; }
  int64_t number() const { return number_; }
  bool isTrue() const { return number_ != 0; }
  const std::string& text() const { return text_; }
  /// Of a list or a set.
  const std::vector<Thrift>& elements() const { return items_; }
  Texts texts() const;
  Parameters parameters() const;

  const std::vector<FieldId>& fieldIds() const { return ids_; }
  const Thrift& operator[](FieldId id) const;
  /// Makes this a struct, if it is none.
  void set(FieldId id, Thrift value);
  /// Leaves a field unset if the text is empty.
  void setText(FieldId id, const std::string& text);

  void appendTo(std::string& out) const;

 private:
  friend class ThriftReader;

  Kind kind_ = Kind::Absent;
  Kind keyKind_ = Kind::Absent;
  Kind elementKind_ = Kind::Absent;
  int64_t number_ = 0;  ///< Of a double, its bits.
  std::string text_;
  /// A struct's fields, a list's elements, or a map's keys and values in turn.
  std::vector<Thrift> items_;
  std::vector<FieldId> ids_;
};

struct ThriftMessage {
  enum class Kind : uint8_t { Call = 1, Reply = 2, Exception = 3 };

  Kind kind = Kind::Call;
  std::string method;
  int32_t sequence = 0;
  Thrift body;

  /// A frame is the message after its size.
  std::string toBytes(bool isFramed) const;
};

/// Reads one message. It throws if that is malformed or past a limit, and takes memory only for bytes that have come.
class ThriftReader {
 public:
  static constexpr size_t kMostBytes = size_t{256} << 20;
  static constexpr size_t kMostValues = 4'000'000;
  static constexpr size_t kMostDepth = 64;

  /// Gives the next bytes, which stay valid until it is called again. None means the end.
  using Receive = std::function<std::string_view()>;

  explicit ThriftReader(Receive receive) : receive_(std::move(receive)) {}

  ThriftMessage readMessage(bool isFramed);

 private:
  Thrift readValue(Thrift::Kind kind, size_t depth);
  void readFields(Thrift& value, size_t depth);
  Thrift::Kind readKind() { return static_cast<Thrift::Kind>(readInteger(1)); }
  int64_t readInteger(size_t size);
  size_t readCount();
  std::string readBytes(size_t size);

  Receive receive_;
  std::string_view received_;
  size_t byteCount_ = 0;
  size_t valueCount_ = 0;
};

}  // namespace osmia::engine::metastore
