#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#define OSMIA_API __attribute__((visibility("default")))

// What statements give back. Types, columns and batches are immutable, cheap to copy, safe to share between threads,
// and own what they show: they stay valid after their Result, Connection and Database are gone.

namespace osmia {

namespace engine {
class Type;
class Vector;
struct TextRules;
class StatementRun;
struct PublicAccess;
}  // namespace engine

/// A failed statement, or a misuse of this API. what() names the cause and, where there is one, draws the place.
class OSMIA_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  /// Keeps the two pointers, which must outlive the error, as literals do.
  Error(const std::string& message, const char* errorClass, const char* sqlState)
      : std::runtime_error(message), errorClass_(errorClass), sqlState_(sqlState) {}

  /// What kind of failure it is, such as `TABLE_OR_VIEW_NOT_FOUND`. The names are Spark's, where it has one.
  const char* errorClass() const noexcept { return errorClass_; }
  /// The five characters that ODBC and JDBC know it by, such as `42P01`.
  const char* sqlState() const noexcept { return sqlState_; }

 private:
  const char* errorClass_ = "INVALID_API_CALL";
  const char* sqlState_ = "HY000";
};

/// The statement was stopped by Connection::cancel(), and has changed nothing.
class OSMIA_API CancelledError : public Error {
 public:
  using Error::Error;
};

/// Later releases may add kinds.
enum class TypeKind : uint8_t {
  Void,
  Boolean,
  TinyInt,
  SmallInt,
  Int,
  BigInt,
  Float,
  Double,
  Decimal,
  String,
  Binary,
  Date,
  Timestamp,
  YearMonthInterval,
  DayTimeInterval,
  Array,
  Map,
  Struct,
  TimestampNtz,
  /// An interval of mixed units. It and a VARIANT are read as text.
  CalendarInterval,
  Variant
};

struct Field;

class OSMIA_API Type {
 public:
  TypeKind kind() const;
  /// TINYINT, SMALLINT, INT or BIGINT.
  bool isInteger() const;
  /// An integer, FLOAT, DOUBLE or DECIMAL.
  bool isNumeric() const;
  bool isInterval() const;
  /// ARRAY, MAP or STRUCT.
  bool isNested() const;
  /// Of a DECIMAL.
  int precision() const;
  int scale() const;
  /// An ARRAY's element, a MAP's key and value, or a STRUCT's fields.
  std::vector<Field> fields() const;
  /// As typeof() prints it.
  std::string name() const;

 private:
  friend struct engine::PublicAccess;
  explicit Type(std::shared_ptr<const engine::Type> type) : type_(std::move(type)) {}
  std::shared_ptr<const engine::Type> type_;
};

struct Field {
  std::string name;
  Type type;
};

/// What a table says of a column besides its type. It holds for as long as a query passes the column on unchanged.
struct Declaration {
  uint32_t charLength = 0;     ///< The n of a CHAR(n), else 0.
  uint32_t varcharLength = 0;  ///< The n of a VARCHAR(n), else 0.
  std::string comment;
};

/// The values of one column for the rows of one batch. A getter throws an Error for a row that is out of range or NULL,
/// or for a type that it does not read.
class OSMIA_API Column {
 public:
  Type type() const;
  size_t size() const;
  bool isNull(size_t row) const;

  bool getBool(size_t row) const;
  /// Any integer; a DATE as days and a TIMESTAMP as microseconds since 1970 UTC; a TIMESTAMP_NTZ as if it were in UTC;
  /// an interval as months or microseconds.
  int64_t getInt(size_t row) const;
  /// Any number. appendText() has a DECIMAL's exact digits.
  double getDouble(size_t row) const;
  /// A STRING, in UTF-8, or a BINARY. Valid for as long as this Column or a copy is.
  std::string_view getString(size_t row) const;
  /// What one ARRAY, MAP or STRUCT holds, in the order of Type::fields(): a column of elements, columns of keys and
  /// values, or a column of one row for each field.
  std::vector<Column> getChildren(size_t row) const;

  /// Appends any value, NULL included, as the statement's dialect prints it, in its time zone.
  void appendText(size_t row, std::string& out) const;
  /// The same as JSON.
  void appendJson(size_t row, std::string& out) const;
  std::string text(size_t row) const;

 private:
  friend struct engine::PublicAccess;
  Column(std::shared_ptr<const engine::Vector> values, std::shared_ptr<const engine::TextRules> rules)
      : values_(std::move(values)), rules_(std::move(rules)) {}
  std::shared_ptr<const engine::Vector> values_;
  std::shared_ptr<const engine::TextRules> rules_;
};

/// Some rows of a result: at least one, and a few thousand at most.
struct Batch {
  size_t rowCount = 0;
  std::vector<Column> columns;
};

/// One statement's outcome. A query's rows are computed as they are read, so a result of any size needs little memory;
/// destroying the Result early stops the query. Any other statement has finished, and is durable, by the time that its
/// Result exists. For one thread at a time. It keeps its database open.
class OSMIA_API Result {
 public:
  Result(Result&&) noexcept;
  Result& operator=(Result&&) noexcept;
  ~Result();

  /// Empty for a statement that returns no rows, such as INSERT.
  const std::vector<Field>& columns() const;
  /// One for each column.
  const std::vector<Declaration>& declarations() const;
  /// The next rows, or nothing after the last. Throws if the query fails on the way.
  std::optional<Batch> next();

  /// How many rows INSERT, LOAD DATA or CREATE TABLE AS wrote, or UPDATE, DELETE or MERGE changed.
  uint64_t rowsWritten() const;
  /// Whether it is one of the last three.
  bool changesRows() const;
  /// What the user should know although the statement goes on. Complete once next() has returned nothing.
  std::vector<std::string> warnings() const;
  /// From the start of parsing until now.
  double elapsedSeconds() const;

 private:
  friend struct engine::PublicAccess;
  explicit Result(std::unique_ptr<engine::StatementRun> run);
  std::unique_ptr<engine::StatementRun> run_;
};

}  // namespace osmia
