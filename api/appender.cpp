#include "osmia/appender.h"

#include <algorithm>
#include <array>
#include <utility>

#include "api/public_access.h"
#include "api/session/statement_run.h"
#include "api/statements/table_write.h"
#include "core/text/encoding.h"
#include "executor/spill/row_store.h"
#include "functions/cast/cast.h"

namespace osmia::engine {
namespace {

/// The SQL type that each alternative of a Parameter is staged in.
constexpr std::array<TypeKind, std::variant_size_v<Parameter>> kParameterKinds{
    TypeKind::Null, TypeKind::Boolean, TypeKind::BigInt, TypeKind::Double, TypeKind::String, TypeKind::String};

const std::string* textIn(const Parameter& value) {
  const auto* typed = std::get_if<TypedText>(&value);
  return typed != nullptr ? &typed->text : std::get_if<std::string>(&value);
}

/// One column's latest values, kept apart by the type that they were given in, so that each type converts as a vector.
class StagedColumn {
 public:
  explicit StagedColumn(Field field) : field_(std::move(field)) {
    for (const TypeKind kind : kParameterKinds) given_.emplace_back(kind);
  }

  /// Throws if the column cannot take the value.
  void check(const Parameter& value) {
    constexpr size_t kLongestText = size_t{1} << 30;
    if (!isConvertible_[value.index()]) {
      makeCast(Expr::column(0, kParameterKinds[value.index()]), field_.type, CastMode::Lenient);
      isConvertible_[value.index()] = true;
    }
    const std::string* text = textIn(value);
    if (text == nullptr) return;
    if (text->size() > kLongestText) throw SqlError(ErrorClass::LimitExceeded, "the value is longer than 1GB");
    if (const auto at = field_.type.is(TypeKind::String) ? findInvalidUtf8(*text) : std::nullopt)
      throw SqlError("the text is not valid UTF-8 at byte {}", *at);
  }

  /// Returns about how many bytes the value takes.
  size_t add(const Parameter& value) {
    VectorBuilder& values = given_[value.index()];
    alternatives_.push_back(static_cast<uint8_t>(value.index()));
    if (const std::string* text = textIn(value)) {
      values.appendString(*text);
      return sizeof(StringRef) + text->size();
    }
    if (const auto* integer = std::get_if<int64_t>(&value)) values.append(*integer);
    if (const auto* number = std::get_if<double>(&value)) values.append(*number);
    if (const auto* truth = std::get_if<bool>(&value)) values.append<int8_t>(*truth ? 1 : 0);
    return sizeof(int64_t);
  }

  /// The values in the column's type. None are staged afterwards.
  VectorPtr convert(const StatementContext& context) {
    const std::vector<uint8_t> alternatives = std::exchange(alternatives_, {});
    std::array<VectorPtr, kParameterKinds.size()> converted;
    for (size_t i = 0; i < given_.size(); ++i) {
      if (given_[i].size() == 0) continue;
      converted[i] = castVector(given_[i].finish(), field_.type, CastMode::Lenient, context.timeZone());
      if (converted[i]->size() == alternatives.size()) return converted[i];
    }
    VectorBuilder merged(field_.type, alternatives.size());
    std::array<size_t, kParameterKinds.size()> taken{};
    for (const uint8_t alternative : alternatives) {
      if (converted[alternative]) {
        merged.appendRow(*converted[alternative], taken[alternative]++);
      } else {
        merged.appendNull();
      }
    }
    return merged.finish();
  }

 private:
  Field field_;
  std::vector<VectorBuilder> given_;
  std::vector<uint8_t> alternatives_;
  std::array<bool, kParameterKinds.size()> isConvertible_{};
};

/// A sealed store as a table.
class StoreReader final : public TableReader {
 public:
  StoreReader(Schema schema, const RowStore& store, const StatementContext& context)
      : schema_(std::move(schema)), store_(store), context_(context) {}

  const Schema& schema() const override { return schema_; }
  double estimateRows() const override { return static_cast<double>(store_.rowCount()); }

  std::unique_ptr<MorselSource> scan(const ScanRequest& request, const PartitionFilter& /*partitions*/) const override {
    context_.expectWork(store_.rowCount());
    return makeMorselSource(store_.chunkCount(), [this, wanted = request.columns](size_t chunk) {
      const Batch all = store_.read(chunk);
      Batch rows{.rowCount = all.rowCount};
      for (const size_t column : wanted) rows.columns.push_back(all.columns[column]);
      context_.finishWork(rows.rowCount);
      return produceOnce(std::move(rows));
    });
  }

 private:
  Schema schema_;
  const RowStore& store_;
  const StatementContext& context_;
};

ast::QualifiedName splitTableName(std::string_view name) {
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos) return {.name = std::string(name)};
  return {std::string(name.substr(0, dot)), std::string(name.substr(dot + 1))};
}

Schema chooseColumns(const Schema& all, const std::vector<std::string>& names, const Address& table) {
  Schema chosen;
  for (const std::string& name : names) {
    const std::optional<size_t> position = findField(all, name);
    if (!position)
      throw SqlError(ErrorClass::UnresolvedColumn, "column `{}` does not exist in `{}`", name, table.name)
          .suggestClosest(name, namesOf(all));
    if (findField(chosen, name)) throw SqlError(ErrorClass::ColumnAlreadyExists, "column `{}` is given twice", name);
    chosen.push_back(all[*position]);
  }
  return names.empty() ? all : chosen;
}

}  // namespace

/// What stands behind an Appender.
class AppendedRows {
 public:
  AppendedRows(std::shared_ptr<Session> session, std::string_view table, const std::vector<std::string>& columns)
      : session_(std::move(session)), context_(session_->beginStatement()) {
    runStatement([&](StatementScope& scope) {
      address_ = scope.addressOfRelation(splitTableName(table));
      if (!address_.isTemporary) scope.context().refuseIfReadOnly();
      schema_ = chooseColumns(scope.table(address_)->schema(), columns, address_);
    });
    for (const Field& field : schema_) staged_.emplace_back(field);
    clearStore();
  }

  void append(std::span<const Parameter> row) {
    constexpr size_t kMostStagedBytes = size_t{1} << 20;
    check(row);
    changeRows([&] {
      for (size_t i = 0; i < row.size(); ++i) stagedBytes_ += staged_[i].add(row[i]);
      ++rowCount_;
      if (++stagedRows_ == kBatchSize || stagedBytes_ > kMostStagedBytes) storeStaged();
    });
  }

  uint64_t commit() {
    changeRows([&] {
      if (stagedRows_ > 0) storeStaged();
      store_->seal();
    });
    if (rowCount_ == 0) return 0;
    runStatement([&](StatementScope& scope) { insert(scope); });
    clearStore();
    return std::exchange(rowCount_, 0);
  }

 private:
  void runStatement(StatementRun::Work work) const {
    StatementRun::start(session_, CancelWatch(*session_), nullptr, std::move(work));
  }

  void check(std::span<const Parameter> row) {
    if (row.size() != schema_.size()) {
      throw SqlError(ErrorClass::InsertColumnArityMismatch, "row {} has {} value(s), but `{}` takes {} here",
                     rowCount_ + 1, row.size(), address_.name, schema_.size());
    }
    for (size_t i = 0; i < row.size(); ++i) {
      try {
        staged_[i].check(row[i]);
      } catch (const SqlError& error) {
        throw SqlError("row {}, column `{}` of `{}`: {}", rowCount_ + 1, schema_[i].name, address_.name, error.what())
            .causedBy(error);
      }
    }
  }

  /// A change that fails half-way, as on a full disk, loses rows; the others must then never be committed.
  template <typename Change>
  void changeRows(const Change& change) {
    if (hasLostRows_) throw SqlError("an earlier failure has lost rows of this appender; start again with a new one");
    hasLostRows_ = true;
    change();
    hasLostRows_ = false;
  }

  void storeStaged() {
    // An appender may sit idle for long, so it must not hold the memory that queries need.
    constexpr size_t kMostHeldBytes = size_t{8} << 20;
    Batch batch{.rowCount = std::exchange(stagedRows_, 0)};
    stagedBytes_ = 0;
    for (StagedColumn& column : staged_) batch.columns.push_back(column.convert(*context_));
    store_->append(batch);
    if (store_->bytes() > kMostHeldBytes) store_->spill();
  }

  void clearStore() {
    std::vector<Type> types;
    for (const Field& field : schema_) types.push_back(field.type);
    store_.emplace(RowStore(std::move(types), std::make_shared<SpillFile>(*context_)));
  }

  /// By name, since the table may have been altered meanwhile.
  void insert(StatementScope& scope) const {
    TableWrites writes(scope);
    TableWrite& write = writes.into(address_);
    scope.finishLookups();
    TableWrite::Options options;
    for (const Field& field : schema_) options.columns.push_back({field.name});
    const Plan rows =
        scanTable(std::make_shared<StoreReader>(schema_, *store_, scope.context()), "appended rows", scope.plans());
    write.write({rows, namedValuesOf(rows.columns())}, options);
    writes.finish();
    scope.commit();
  }

  std::shared_ptr<Session> session_;
  std::shared_ptr<const StatementContext> context_;
  Address address_;
  Schema schema_;
  std::vector<StagedColumn> staged_;
  size_t stagedRows_ = 0;
  size_t stagedBytes_ = 0;
  std::optional<RowStore> store_;
  uint64_t rowCount_ = 0;
  bool hasLostRows_ = false;
};

}  // namespace osmia::engine

namespace osmia {

Appender::Appender(Connection& connection, std::string_view table, const std::vector<std::string>& columns)
    : rows_(engine::withPublicErrors([&] {
        return std::make_unique<engine::AppendedRows>(engine::PublicAccess::unwrap(connection), table, columns);
      })) {}

Appender::Appender(Appender&&) noexcept = default;
Appender& Appender::operator=(Appender&&) noexcept = default;
Appender::~Appender() = default;

void Appender::append(std::span<const Parameter> row) {
  engine::withPublicErrors([&] { rows_->append(row); });
}

uint64_t Appender::commit() {
  return engine::withPublicErrors([&] { return rows_->commit(); });
}

}  // namespace osmia
