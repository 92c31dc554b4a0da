#include "executor/aggregate/group_table.h"

#include "core/vector/reshape.h"
#include "core/vector/row_bytes.h"

namespace osmia::engine {
namespace {

std::vector<Type> codeTypes(const std::vector<Type>& keyTypes) {
  std::vector<Type> types;
  for (const Type& type : keyTypes) {
    if (type.isHeldAsInteger()) {
      types.push_back(type);
    } else {
      types.insert(types.end(), type.physical() == PhysicalType::Int128 ? 2 : 1,
                   type.isFixedWidth() ? TypeKind::BigInt : TypeKind::Int);
    }
  }
  return types;
}

/// A flat vector with the NULLs of `source`, and what `compute` returns for each row.
template <typename Compute>
VectorPtr mapValues(const Vector& source, const Type& type, const Compute& compute) {
  const auto result = Vector::flat(type, source.size());
  auto* values = result->mutableValues<decltype(compute(0))>();
  for (size_t row = 0; row < source.size(); ++row) values[row] = compute(row);
  result->setNulls(source.nullBuffer());
  return result;
}

VectorPtr bytesOfRows(const Vector& values) {
  VectorBuilder keys(TypeKind::Binary, values.size());
  std::string bytes;
  for (size_t row = 0; row < values.size(); ++row) {
    bytes.clear();
    ByteWriter out(bytes);
    writeRow(out, values, row);
    keys.appendString(bytes);
  }
  return keys.finish();
}

}  // namespace

GroupTable::GroupTable(std::vector<Type> types)
    : types_(std::move(types)),
      isOneString_(types_.size() == 1 && types_[0].physical() == PhysicalType::String),
      strings_(types_.size()),
      table_(codeTypes(types_)) {}

void GroupTable::encode(size_t key, const VectorPtr& given, std::vector<VectorPtr>& codes) {
  if (!types_[key].isFixedWidth()) {
    const auto numbers = Vector::flat(TypeKind::Int, given->size());
    strings_[key].insert(types_[key].isNested() ? bytesOfRows(*given) : given, numbers->mutableValues<uint32_t>());
    return codes.push_back(numbers);
  }
  const VectorPtr values = flatten(given);
  const auto addWords = [&](const auto& compute) { codes.push_back(mapValues(*values, TypeKind::BigInt, compute)); };
  switch (types_[key].physical()) {
    case PhysicalType::Float: return addWords([&](size_t row) { return orderedBits(values->values<float>()[row]); });
    case PhysicalType::Double: return addWords([&](size_t row) { return orderedBits(values->values<double>()[row]); });
    case PhysicalType::Int128:
      addWords([&](size_t row) { return static_cast<int64_t>(values->values<Int128>()[row] >> 64); });
      return addWords([&](size_t row) { return static_cast<int64_t>(values->values<Int128>()[row]); });
    default: return codes.push_back(values);
  }
}

VectorPtr GroupTable::decode(size_t key, const VectorPtr*& codes) const {
  const Type& type = types_[key];
  const VectorPtr& code = *codes++;
  const auto* words = code->values<int64_t>();
  const Rows numbers(code->values<uint32_t>(), code->size());
  switch (type.physical()) {
    case PhysicalType::Float:
      return mapValues(*code, type, [&](size_t row) { return static_cast<float>(fromOrderedBits(words[row])); });
    case PhysicalType::Double: return mapValues(*code, type, [&](size_t row) { return fromOrderedBits(words[row]); });
    case PhysicalType::Int128: {
      const auto* lows = (*codes++)->values<uint64_t>();
      return mapValues(*code, type, [&](size_t row) { return Int128{words[row]} << 64 | lows[row]; });
    }
    case PhysicalType::String: return strings_[key].lookUp(type, numbers);
    case PhysicalType::List:
    case PhysicalType::Struct: {
      VectorBuilder values(type, numbers.size());
      for (const uint32_t number : numbers) {
        ByteReader in(strings_[key][number]);
        readRow(in, values);
      }
      return values.finish();
    }
    default: return code;
  }
}

Selection GroupTable::insert(std::span<const VectorPtr> keys, size_t rowCount) {
  Selection groups(rowCount);
  if (isOneString_) {
    strings_[0].insert(keys[0], groups.data());
    return groups;
  }
  std::vector<VectorPtr> codes;
  for (size_t key = 0; key < types_.size(); ++key) encode(key, keys[key], codes);
  if (!direct_.insert(codes, rowCount, groups.data(), table_)) table_.insert(codes, rowCount, groups.data());
  return groups;
}

std::vector<VectorPtr> GroupTable::keys(size_t firstGroup, size_t count) const {
  if (isOneString_) return {strings_[0].lookUp(types_[0], consecutiveRows(firstGroup, count))};
  const std::vector<VectorPtr> codes = table_.keys(firstGroup, count);
  const VectorPtr* next = codes.data();
  std::vector<VectorPtr> decoded;
  for (size_t key = 0; key < types_.size(); ++key) decoded.push_back(decode(key, next));
  return decoded;
}

size_t GroupTable::memoryBytes() const {
  size_t bytes = table_.memoryBytes() + direct_.memoryBytes();
  for (const StringSet& strings : strings_) bytes += strings.memoryBytes();
  return bytes;
}

}  // namespace osmia::engine
