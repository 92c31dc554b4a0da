#include "planner/binder/scope.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/base/check.h"
#include "functions/collection/access.h"

namespace osmia::engine {
namespace {

bool hasQualifier(const NamedValue& value, std::span<const ast::Name> qualifier) {
  if (qualifier.empty()) return !value.needsQualifier;
  return equalsIgnoreCase(qualifier.back().text, value.table) &&
         (qualifier.size() == 1 || equalsIgnoreCase(qualifier[0].text, value.database));
}

std::string qualifiedName(const NamedValue& value) {
  return value.table.empty() ? value.name : value.table + "." + value.name;
}

Span spanOf(const ast::Names& path) { return {path.front().span.begin, path.back().span.end}; }

/// What a name means, or why it means nothing.
using Lookup = std::variant<ExprPtr, SqlError>;

Lookup lookUpField(const ExprPtr& value, const ast::Name& field) {
  if (value->type().is(TypeKind::Map) && value->type().child(0).is(TypeKind::String))
    return makeKeyAccess(value, field.text);
  const Type& type = value->type().is(TypeKind::Array) ? value->type().element() : value->type();
  const auto fits = [&](const Field& each) { return equalsIgnoreCase(each.name, field.text); };
  const ptrdiff_t count = type.is(TypeKind::Struct) ? std::ranges::count_if(type.fields(), fits) : 0;
  if (count == 1) return makeFieldAccess(value, std::ranges::find_if(type.fields(), fits) - type.fields().begin());
  if (count > 1)
    return SqlError(ErrorClass::AmbiguousReference, field.span, "field `{}` is ambiguous in {}", field.text,
                    type.toString());
  const SqlError error(ErrorClass::FieldNotFound, field.span, "{} has no field `{}`", value->type().toString(),
                       field.text);
  if (type.is(TypeKind::Map)) return error.withHint(fmt::format("Look a key up with ['{}'].", field.text));
  return error.suggestClosest(field.text, namesOf(type.fields()));
}

/// The first `nameLength` parts of the path name at least one of the values.
Lookup lookUp(const NamedValues& values, std::span<const ast::Name> path, size_t nameLength) {
  const NamedValue* found = nullptr;
  for (const NamedValue& candidate : values) {
    if (!hasName(candidate, path.first(nameLength))) continue;
    if (found != nullptr && !(*found->value == *candidate.value)) {
      const ast::Name& name = path[nameLength - 1];
      return SqlError(ErrorClass::AmbiguousReference, name.span, "column `{}` is ambiguous: it could be `{}` or `{}`",
                      name.text, qualifiedName(*found), qualifiedName(candidate));
    }
    found = &candidate;
  }
  OSMIA_CHECK(found != nullptr);
  ExprPtr value = found->value;
  for (const ast::Name& field : path.subspan(nameLength)) {
    Lookup inner = lookUpField(value, field);
    if (std::holds_alternative<SqlError>(inner)) return inner;
    value = std::get<ExprPtr>(inner);
  }
  return value;
}

}  // namespace

NamedValues namedValuesOf(const Columns& columns, const std::string& table, const std::string& database) {
  NamedValues values;
  for (const Column& column : columns) values.push_back({column.name, column.ref(), table, database});
  return values;
}

bool hasName(const NamedValue& value, std::span<const ast::Name> qualifiedName) {
  return equalsIgnoreCase(value.name, qualifiedName.back().text) &&
         hasQualifier(value, qualifiedName.first(qualifiedName.size() - 1));
}

size_t nameLengthIn(const NamedValues& values, const ast::Names& path) {
  constexpr size_t kLongestName = 3;  // database.table.column
  for (size_t length = std::min(path.size(), kLongestName); length > 0; --length) {
    const auto fits = [&](const NamedValue& value) { return hasName(value, std::span(path).first(length)); };
    if (std::ranges::any_of(values, fits)) return length;
  }
  return 0;
}

Scope Scope::yieldingTo(const NamedValues& values, const Scope& parent) {
  Scope scope(values, &parent);
  scope.yieldsToParent_ = true;
  return scope;
}

ExprPtr Scope::find(const ast::Names& path) const {
  const size_t nameLength = nameLengthIn(values_, path);
  if (nameLength == 0) return parent_ != nullptr ? parent_->find(path) : nullptr;
  const Lookup found = lookUp(values_, path, nameLength);
  if (const auto* value = std::get_if<ExprPtr>(&found)) return *value;
  if (ExprPtr fallback = yieldsToParent_ ? parent_->find(path) : nullptr) return fallback;
  throw SqlError(std::get<SqlError>(found));
}

ExprPtr Scope::resolve(const ast::Names& path) const {
  if (ExprPtr value = find(path)) return value;
  std::vector<std::string> written;
  for (const ast::Name& part : path) written.push_back(part.text);
  std::vector<std::string> candidates;
  for (const Scope* scope = this; scope != nullptr; scope = scope->parent_) {
    for (const NamedValue& value : scope->values_)
      candidates.push_back(path.size() > 1 ? qualifiedName(value) : value.name);
  }
  const std::string name = joinText(written, ".");
  const bool hasOneTable = !values_.empty() && !values_[0].table.empty() && values_[0].table == values_.back().table;
  const std::string place = hasOneTable ? fmt::format(" in `{}`", values_[0].table) : "";
  throw SqlError(ErrorClass::UnresolvedColumn, spanOf(path), "column `{}` does not exist{}", name, place)
      .suggestClosest(name, candidates);
}

NamedValues Scope::expandStar(const ast::Names& qualifier) const {
  NamedValues values;
  if (qualifier.size() > 2) return values;
  std::ranges::copy_if(values_, std::back_inserter(values),
                       [&](const NamedValue& value) { return hasQualifier(value, qualifier); });
  return values;
}

NamedValues Scope::columnsOfTable(const ast::Names& name) const {
  NamedValues columns = expandStar(name);
  return columns.empty() && parent_ != nullptr ? parent_->columnsOfTable(name) : columns;
}

ExpressionBinder* Scope::enclosingOwnerOf(const ColumnSet& columns) const {
  if (enclosing_ != nullptr) return enclosing_;
  const auto isRead = [&](const NamedValue& value) { return readsAny(value.value, columns); };
  return parent_ == nullptr || std::ranges::any_of(values_, isRead) ? nullptr : parent_->enclosingOwnerOf(columns);
}

ExprPtr accessField(const ExprPtr& value, const ast::Name& field) {
  const Lookup found = lookUpField(value, field);
  if (const auto* error = std::get_if<SqlError>(&found)) throw SqlError(*error);
  return std::get<ExprPtr>(found);
}

}  // namespace osmia::engine
