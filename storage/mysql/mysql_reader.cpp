#include "core/base/ascii.h"
#include "storage/mysql/connection_zone.h"
#include "storage/mysql/jdbc_properties.h"
#include "storage/mysql/mysql_columns.h"
#include "storage/mysql/mysql_table.h"

namespace osmia::engine {
namespace {

/// One SELECT, whose rows are fetched as they are wanted.
class MysqlScan {
 public:
  MysqlScan(const JdbcOptions& options, const Schema& schema, const ScanRequest& request,
            const StatementContext& context)
      : context_(context),
        connection_(options.server, &context),
        zone_(agreeOnZone(connection_, options.zone, context.timeZone())) {
    if (!options.reading.initStatement.empty()) connection_.executeUsersOwn(options.reading.initStatement);
    const std::vector<MysqlColumn> available = describeColumns(connection_, options);
    std::vector<std::string> selected;
    for (const size_t position : request.columns) {
      const Field& field = schema[position];
      selected.push_back(columns_.emplace_back(findColumn(available, field.name)).selectSql(field.type));
      builders_.emplace_back(field.type, kBatchSize);
    }
    connection_.execute(options.selectSql(selected.empty() ? "1" : joinText(selected, ", ")) +
                        (options.reading.pushesDownFilters ? whereSql(*request.filter) : ""));
  }

  std::optional<Batch> nextBatch() {
    constexpr size_t kMostBytes = size_t{4} << 20;
    context_.checkCancelled();
    Batch batch;
    for (size_t bytes = 0; batch.rowCount < kBatchSize && bytes < kMostBytes && connection_.nextRow(); ++batch.rowCount)
      bytes += appendRow();
    if (batch.rowCount == 0) return std::nullopt;
    for (VectorBuilder& builder : builders_) batch.columns.push_back(builder.finish());
    return batch;
  }

 private:
  std::string whereSql(const ScanFilter& filter) const {
    std::vector<std::string> terms;
    for (const auto& [column, range] : filter.conditions()) {
      if (columns_[column].type != builders_[column].type()) continue;  // The two would order values differently.
      if (const auto term = columns_[column].conditionSql(range)) terms.push_back(*term);
    }
    return terms.empty() ? "" : " WHERE " + joinText(terms, " AND ");
  }

  /// Returns the row's size.
  size_t appendRow() {
    size_t bytes = 0;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (const std::optional<std::string_view> text = connection_.cell(i)) {
        // A day is the same day in every zone.
        columns_[i].appendCell(builders_[i], *text, columns_[i].type.is(TypeKind::Date) ? context_.timeZone() : zone_);
        bytes += text->size();
      } else {
        builders_[i].appendNull();
      }
    }
    return bytes;
  }

  const StatementContext& context_;
  MysqlConnection connection_;
  TimeZone zone_;
  std::vector<MysqlColumn> columns_;
  std::vector<VectorBuilder> builders_;
};

class MysqlReader : public TableReader {
 public:
  MysqlReader(std::shared_ptr<const Table> table, const StatementContext& context)
      : table_(std::move(table)), schema_(table_->schema()), context_(context) {}

  const Schema& schema() const override { return schema_; }

  /// Planning does not wait for the server, so this is the size of a large dimension table.
  double estimateRows() const override { return 100'000; }

  std::unique_ptr<MorselSource> scan(const ScanRequest& request, const PartitionFilter& /*partitions*/) const override {
    return makeMorselSource(1, [this, request](size_t) -> BatchProducer {
      const auto scan = std::make_shared<MysqlScan>(JdbcOptions(table_->format), schema_, request, context_);
      return [scan] { return scan->nextBatch(); };
    });
  }

 private:
  std::shared_ptr<const Table> table_;
  Schema schema_;
  const StatementContext& context_;
};

/// As in Spark, a name that the table does not have is passed over.
void applyCustomSchema(Table& table, const Type& custom, bool areColumnsDeclared) {
  if (!custom.is(TypeKind::Struct)) throw SqlError("the jdbc option `customSchema` takes columns, as in 'id BIGINT'");
  for (const Field& field : custom.fields()) {
    for (TableColumn& column : table.columns) {
      if (!equalsIgnoreCase(column.name, field.name)) continue;
      if (areColumnsDeclared && column.type != field.type)
        throw SqlError("the jdbc option `customSchema` and the list of columns give `{}` different types", field.name);
      column.type = field.type;
    }
  }
}

}  // namespace

void linkMysqlTable(Table& table, SchemaTextParser parseSchema, const StatementContext& context) {
  const JdbcOptions options(table.format);
  MysqlConnection connection(options.server, &context);
  agreeOnZone(connection, options.zone, context.timeZone());
  const std::vector<MysqlColumn> available = describeColumns(connection, options);
  for (const TableColumn& declared : table.columns) findColumn(available, declared.name);
  const bool areColumnsDeclared = !table.columns.empty();
  if (!areColumnsDeclared) {
    for (const MysqlColumn& column : available)
      table.columns.push_back({table.nextColumnId++, column.name, column.type});
  }
  if (!options.reading.customSchema.empty())
    applyCustomSchema(table, parseSchema(options.reading.customSchema), areColumnsDeclared);
}

bool spellsOutPassword(const Table& table) { return holdsSecret(table.format.options); }

TableReaderPtr readMysqlTable(std::shared_ptr<const Table> table, const StatementContext& context) {
  for (const TableColumn& column : table->columns) {
    if (column.type.isNested())
      throw SqlError(ErrorClass::UnsupportedFeature, "column `{}` of a jdbc table cannot be of a nested type",
                     column.name);
  }
  return std::make_shared<MysqlReader>(std::move(table), context);
}

}  // namespace osmia::engine
