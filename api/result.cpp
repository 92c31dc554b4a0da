#include "api/public_access.h"
#include "api/session/statement_run.h"
#include "core/json/json_writer.h"
#include "core/text/format_value.h"
#include "core/types/decimal.h"
#include "core/vector/reshape.h"

namespace osmia {
namespace {

using engine::PublicAccess;
using Kind = engine::TypeKind;

static_assert(static_cast<int>(TypeKind::Struct) == static_cast<int>(Kind::Struct));

void checkRow(const engine::Vector& values, size_t row) {
  if (row >= values.size())
    throw Error(fmt::format("row {} is past the end of a column of {} rows", row, values.size()));
}

void checkReadable(const engine::Vector& values, size_t row, bool hasRightType, std::string_view getter) {
  checkRow(values, row);
  if (!hasRightType) throw Error(fmt::format("{}() cannot read a column of type {}", getter, values.type().toString()));
  if (values.isNull(row)) throw Error(fmt::format("{}() cannot read row {}, which is NULL", getter, row));
}

}  // namespace

Result engine::PublicAccess::wrap(std::unique_ptr<StatementRun> run) { return Result(std::move(run)); }

std::vector<Field> engine::PublicAccess::wrap(const Schema& fields) {
  std::vector<osmia::Field> wrapped;
  for (const engine::Field& field : fields) wrapped.push_back({field.name, wrap(field.type)});
  return wrapped;
}

TypeKind Type::kind() const { return static_cast<TypeKind>(type_->kind()); }

bool Type::isInteger() const { return type_->isInteger(); }

bool Type::isNumeric() const { return type_->isNumeric(); }

bool Type::isInterval() const { return type_->isInterval(); }

bool Type::isNested() const { return type_->isNested(); }
int Type::precision() const { return type_->is(Kind::Decimal) ? type_->precision() : 0; }
int Type::scale() const { return type_->is(Kind::Decimal) ? type_->scale() : 0; }
std::vector<Field> Type::fields() const { return PublicAccess::wrap(type_->fields()); }
std::string Type::name() const { return type_->toString(); }

Type Column::type() const { return PublicAccess::wrap(values_->type()); }
size_t Column::size() const { return values_->size(); }

bool Column::isNull(size_t row) const {
  checkRow(*values_, row);
  return values_->isNull(row);
}

bool Column::getBool(size_t row) const {
  checkReadable(*values_, row, values_->type().is(Kind::Boolean), "getBool");
  return values_->at<int8_t>(row) != 0;
}

int64_t Column::getInt(size_t row) const {
  const engine::Type& type = values_->type();
  checkReadable(*values_, row, type.isHeldAsInteger() && !type.is(Kind::Decimal) && !type.is(Kind::Boolean), "getInt");
  return dispatchInteger(type, [&]<typename T>() -> int64_t { return values_->at<T>(row); });
}

double Column::getDouble(size_t row) const {
  const engine::Type& type = values_->type();
  checkReadable(*values_, row, type.isNumeric(), "getDouble");
  const double number = dispatchNumber(type, [&]<typename T>() { return static_cast<double>(values_->at<T>(row)); });
  return type.is(Kind::Decimal) ? number / static_cast<double>(engine::kPowersOfTen[type.scale()]) : number;
}

std::string_view Column::getString(size_t row) const {
  checkReadable(*values_, row, values_->type().isBytes(), "getString");
  return values_->at<engine::StringRef>(row).view();
}

std::vector<Column> Column::getChildren(size_t row) const {
  checkReadable(*values_, row, values_->type().isNested(), "getChildren");
  const auto rows = values_->type().is(Kind::Struct)
                        ? engine::ListEntry{static_cast<uint32_t>(values_->storedRow(row)), 1}
                        : values_->at<engine::ListEntry>(row);
  std::vector<Column> children;
  for (const engine::VectorPtr& child : values_->children())
    children.push_back({slice(child, rows.offset, rows.length), rules_});
  return children;
}

void Column::appendText(size_t row, std::string& out) const {
  checkRow(*values_, row);
  formatValue(out, *values_, row, rules_->style, rules_->zone);
}

void Column::appendJson(size_t row, std::string& out) const {
  checkRow(*values_, row);
  engine::JsonOptions options;
  options.zone = rules_->zone;
  options.omitsNullFields = false;
  engine::JsonWriter(options).write(out, *values_, row);
}

std::string Column::text(size_t row) const {
  std::string out;
  appendText(row, out);
  return out;
}

Result::Result(std::unique_ptr<engine::StatementRun> run) : run_(std::move(run)) {}
Result::Result(Result&&) noexcept = default;
Result& Result::operator=(Result&&) noexcept = default;
Result::~Result() = default;

const std::vector<Field>& Result::columns() const { return run_->columns(); }
const std::vector<Declaration>& Result::declarations() const { return run_->declarations(); }
std::optional<Batch> Result::next() { return run_->next(); }
bool Result::changesRows() const { return run_->changesRows(); }
uint64_t Result::rowsWritten() const { return run_->rowsWritten(); }
std::vector<std::string> Result::warnings() const { return run_->warnings(); }
double Result::elapsedSeconds() const { return run_->elapsedSeconds(); }

}  // namespace osmia
