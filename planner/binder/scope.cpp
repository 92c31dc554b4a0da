#include "planner/binder/scope.h"

#include <algorithm>

#include "core/base/ascii.h"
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

}  // namespace

NamedValues namedValuesOf(const Columns& columns, const std::string& table, const std::string& database) {
  NamedValues values;
  for (const Column& column : columns) values.push_back({column.name, column.ref(), table, database});
  return values;
}

ExprPtr Scope::find(const ast::Names& path) const {
  constexpr size_t kLongestName = 3;  // database.table.column
  for (size_t length = std::min(path.size(), kLongestName); length > 0; --length) {
    const ast::Name& name = path[length - 1];
    const NamedValue* found = nullptr;
    for (const NamedValue& candidate : values_) {
      if (!equalsIgnoreCase(candidate.name, name.text) || !hasQualifier(candidate, std::span(path).first(length - 1)))
        continue;
      if (found != nullptr && !(*found->value == *candidate.value)) {
        throw SqlError(name.span, "column `{}` is ambiguous: it could be `{}` or `{}`", name.text,
                       qualifiedName(*found), qualifiedName(candidate));
      }
      found = &candidate;
    }
    if (found == nullptr) continue;
    ExprPtr value = found->value;
    for (const ast::Name& field : std::span(path).subspan(length)) value = accessField(value, field);
    return value;
  }
  return parent_ != nullptr ? parent_->find(path) : nullptr;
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
  throw SqlError(spanOf(path), "column `{}` does not exist{}", name, place).suggestClosest(name, candidates);
}

NamedValues Scope::expandStar(const ast::Names& qualifier) const {
  NamedValues values;
  if (qualifier.size() > 2) return values;
  std::ranges::copy_if(values_, std::back_inserter(values),
                       [&](const NamedValue& value) { return hasQualifier(value, qualifier); });
  return values;
}

ExpressionBinder* Scope::enclosingOwnerOf(const ColumnSet& columns) const {
  if (enclosing_ != nullptr) return enclosing_;
  const auto isRead = [&](const NamedValue& value) { return readsAny(value.value, columns); };
  return parent_ == nullptr || std::ranges::any_of(values_, isRead) ? nullptr : parent_->enclosingOwnerOf(columns);
}

ExprPtr accessField(const ExprPtr& value, const ast::Name& field) {
  if (value->type().is(TypeKind::Map) && value->type().child(0).is(TypeKind::String))
    return makeKeyAccess(value, field.text);
  const Type& type = value->type().is(TypeKind::Array) ? value->type().element() : value->type();
  const std::optional<size_t> position =
      type.is(TypeKind::Struct) ? findField(type.fields(), field.text) : std::nullopt;
  if (position) return makeFieldAccess(value, *position);
  const SqlError error(field.span, "{} has no field `{}`", value->type().toString(), field.text);
  if (type.is(TypeKind::Map)) throw error.withHint(fmt::format("Look a key up with ['{}'].", field.text));
  throw error.suggestClosest(field.text, namesOf(type.fields()));
}

}  // namespace osmia::engine
