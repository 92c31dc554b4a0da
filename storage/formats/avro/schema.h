#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace osmia::engine::avro {

/// The primitive kinds come first, up to String.
enum class Kind : uint8_t {
  Null,
  Boolean,
  Int,
  Long,
  Float,
  Double,
  Bytes,
  String,
  Record,
  Enum,
  Fixed,
  Array,
  Map,
  Union
};

/// What a value stands for. As the specification asks, a logical type that is unknown or invalid counts as none.
enum class Logical : uint8_t { None, Decimal, Date, Timestamp, LocalTimestamp };

struct Node;

struct RecordField {
  std::string name;
  std::vector<std::string> aliases;
  const Node* type = nullptr;
  std::optional<std::string> defaultJson;
};

/// One type of a schema. Named types are shared, and a record may hold itself, so nodes form a graph with cycles.
struct Node {
  Kind kind = Kind::Null;
  /// Of a record, enum or fixed: its name with its namespace, and its aliases without theirs.
  std::string fullName;
  std::vector<std::string> aliases;

  std::vector<RecordField> fields;
  /// An array's element, a map's value, or a union's branches, none of which is a union.
  std::vector<const Node*> children;
  std::vector<std::string> symbols;
  std::optional<std::string> defaultSymbol;
  size_t fixedSize = 0;

  Logical logical = Logical::None;
  int64_t precision = 0;
  int64_t scale = 0;
  /// Of a timestamp.
  int64_t unitsPerSecond = 0;
  /// Spark's name for the SQL type of an int or long, if it has left one.
  std::string sparkType;

  /// Whether its values are written as no bytes, so that their number is not bounded by the size of a block.
  bool takesNoBytes = false;

  bool is(Kind wanted) const { return kind == wanted; }
  /// That of a named type without its namespace, or else of the kind.
  std::string_view name() const;
  /// For messages: `long`, `decimal(5,2)`, `record Address`.
  std::string describe() const;
  /// The branches of a union but for null, or else the node itself.
  std::vector<const Node*> valueBranches() const;
};

/// How deep types, and the values of recursive ones, may be nested.
inline constexpr size_t kDeepestType = 200;
inline constexpr size_t kDeepestValue = 2000;

/// The schema of rows: a record, perhaps in a union with null.
class RowSchema {
 public:
  /// Throws an error that says what is wrong, but not where the text is from.
  explicit RowSchema(std::string_view json);
  RowSchema(const RowSchema&) = delete;

  const Node& root() const { return *root_; }
  /// Without blanks and comments.
  const std::string& json() const { return json_; }

 private:
  std::deque<Node> nodes_;
  const Node* root_;
  std::string json_;
};

}  // namespace osmia::engine::avro
