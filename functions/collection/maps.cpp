#include "core/vector/reshape.h"
#include "functions/collection/map_keys.h"
#include "functions/regex/pattern_argument.h"
#include "functions/string/text_functions.h"

namespace osmia::engine {
namespace {

VectorPtr pairArguments(const Arguments& arguments, const Type& type) {
  std::vector<VectorPtr> columns[2];
  for (size_t i = 0; i < arguments.size(); ++i) columns[i % 2].push_back(arguments.vectors[i]);
  return listsOfColumns(type, {columns[0], columns[1]}, arguments.rowCount);
}

ExprPtr bindMap(CallSite& site) {
  if (site.size() % 2 != 0)
    throw SqlError(ErrorClass::WrongNumArgs, "`map` takes keys and values in pairs, so an even number of arguments");
  std::vector<size_t> indices[2];
  for (size_t i = 0; i < site.size(); ++i) indices[i % 2].push_back(i);
  const Type type = Type::map(site.unify(indices[0]), site.unify(indices[1]));
  return callMapMaker(site, type, NullHandling::Custom, pairArguments, RepeatedKeys::LastWins);
}

ExprPtr bindTextToMap(CallSite& site) {
  auto parse = [entries = PatternArgument(site, 1), pairs = PatternArgument(site, 2)](
                   const Arguments& arguments, const Type& type) mutable -> VectorPtr {
    VectorBuilder maps(type, arguments.rowCount);
    for (size_t side = 0; side < 2; ++side) maps.child(side).keepAlive(arguments.vectors[0]);
    for (size_t row = 0; row < arguments.rowCount; ++row) {
      const auto textOf = [&](size_t index) { return arguments[index].at<StringRef>(row).view(); };
      RegexMatcher& betweenKeyAndValue = pairs.matcherFor(textOf(2));
      forEachPart(entries.matcherFor(textOf(1)), textOf(0), 0, [&](std::string_view entry) {
        size_t side = 0;
        forEachPart(betweenKeyAndValue, entry, 2,
                    [&](std::string_view part) { maps.child(side++).appendBorrowed(part); });
        if (side == 1) maps.child(1).appendNull();
      });
      maps.closeList();
    }
    return maps.finish();
  };
  return callMapMaker(site, Type::map(TypeKind::String, TypeKind::String), NullHandling::Skipped, std::move(parse),
                      RepeatedKeys::LastWins);
}

VectorPtr pairArrays(const Arguments& arguments, const Type& type) {
  for (size_t row = 0; row < arguments.rowCount; ++row) {
    const uint32_t keyCount = arguments[0].at<ListEntry>(row).length;
    const uint32_t valueCount = arguments[1].at<ListEntry>(row).length;
    if (keyCount != valueCount) {
      throw SqlError("`map_from_arrays` needs arrays of one length, but has {} and {}", keyCount, valueCount);
    }
  }
  const VectorPtr keys = compactLists(arguments.vectors[0]);
  return replaceChildren(keys, type, {keys->child(0), compactLists(arguments.vectors[1])->child(0)});
}

ExprPtr bindFromArrays(CallSite& site) {
  const Type type = Type::map(requireArray(site, 0).element(), requireArray(site, 1).element());
  return callMapMaker(site, type, NullHandling::Skipped, pairArrays);
}

VectorPtr unzipEntries(const Arguments& arguments, const Type& type) {
  const Vector& entries = *arguments[0].child(0);
  ListPicker picker;
  for (size_t row = 0; row < arguments.rowCount; ++row) {
    const ListEntry list = arguments[0].at<ListEntry>(row);
    uint32_t entry = list.offset;
    for (; entry < list.end() && !entries.isNull(entry); ++entry) picker.pick(entries.storedRow(entry));
    if (entry < list.end()) {
      picker.closeAsNull();
    } else {
      picker.closeList();
    }
  }
  return picker.finish(type, entries.children());
}

ExprPtr bindFromEntries(CallSite& site) {
  if (requireArray(site, 0).element().is(TypeKind::Null)) {
    site.coerce(0, Type::array(Type::structOf({{"key"}, {"value"}})));
  }
  const Type entry = site.type(0).element();
  if (!entry.is(TypeKind::Struct) || entry.fields().size() != 2)
    site.failArgument(0, "an array of structs of two fields");
  return callMapMaker(site, Type::map(entry.child(0), entry.child(1)), NullHandling::Skipped, unzipEntries);
}

ExprPtr bindMapConcat(CallSite& site) {
  if (site.size() == 0) return site.cast(site.invoke("map", {}), Type::map(TypeKind::String, TypeKind::String));
  for (size_t i = 0; i < site.size(); ++i) requireMap(site, i);
  return callMapMaker(site, site.unifyAll(), NullHandling::Skipped,
                      [](const Arguments& arguments, const Type&) { return concatenateLists(arguments.vectors); });
}

template <size_t kSide>
ExprPtr bindSide(CallSite& site) {
  return callWithType(site, Type::array(requireMap(site, 0).child(kSide)), NullHandling::Propagated,
                      [](const Arguments& arguments, const Type& type) {
                        return replaceChildren(arguments.vectors[0], type, {arguments[0].child(kSide)});
                      });
}

ExprPtr bindEntries(CallSite& site) {
  const Type map = requireMap(site, 0);
  const Type entry = Type::structOf({{"key", map.child(0)}, {"value", map.child(1)}});
  return callWithType(site, Type::array(entry), NullHandling::Propagated, zipChildren);
}

ExprPtr bindContainsKey(CallSite& site) {
  requireMap(site, 0);
  unifyListWithValue(site, 0, 1);
  return site.invoke("array_contains", {site.invoke("map_keys", {site[0]}), site[1]});
}

void registerMapConstructors(FunctionRegistry& registry) {
  registry.addScalar({.name = "map",
                      .parameters = "key, value, ...",
                      .summary = "A map of the keys and values. A repeated key takes its last value.",
                      .examples = {{"map('a', 1, 'b', 2)", R"({"a":1,"b":2})"}}},
                     anyArguments(0, Signature::kAny), bindMap);
  registry.addScalar({.name = "str_to_map",
                      .parameters = "text[, between_entries[, between_key_and_value]]",
                      .summary = "A map from a text whose parts are split by two regular expressions, by default `,` "
                                 "and `:`. A repeated key takes its last value.",
                      .examples = {{"str_to_map('a=1&b', '&', '=')", R"({"a":"1","b":null})"}}},
                     {{TypeKind::String, TypeKind::String, TypeKind::String}}, bindTextToMap);
  addDefaults(registry, "str_to_map", 1, {",", ":"});
  registry.addScalar({.name = "map_from_arrays",
                      .parameters = "keys, values",
                      .summary = "A map from two arrays of one length.",
                      .examples = {{"map_from_arrays(array('a', 'b'), array(1, 2))", R"({"a":1,"b":2})"}}},
                     anyArguments(2), bindFromArrays);
  registry.addScalar({.name = "map_from_entries",
                      .parameters = "entries",
                      .summary = "A map from an array of structs of a key and a value.",
                      .examples = {{"map_from_entries(array(struct('a', 1)))", R"({"a":1})"}}},
                     anyArguments(1), bindFromEntries);
  registry.addScalar({.name = "map_concat",
                      .parameters = "map, ...",
                      .summary = "The entries of all the maps. A repeated key is an error, unless "
                                 "spark.sql.mapKeyDedupPolicy is LAST_WIN.",
                      .examples = {{"map_concat(map('a', 1), map('b', 2))", R"({"a":1,"b":2})"}}},
                     anyArguments(0, Signature::kAny), bindMapConcat);
}

}  // namespace

void registerMapFunctions(FunctionRegistry& registry) {
  registerMapConstructors(registry);
  registry.addScalar({.name = "map_keys",
                      .parameters = "map",
                      .summary = "An array of the keys.",
                      .examples = {{"map_keys(map('a', 1, 'b', 2))", R"(["a","b"])"}}},
                     anyArguments(1), bindSide<0>);
  registry.addScalar({.name = "map_values",
                      .parameters = "map",
                      .summary = "An array of the values.",
                      .examples = {{"map_values(map('a', 1, 'b', 2))", "[1,2]"}}},
                     anyArguments(1), bindSide<1>);
  registry.addScalar({.name = "map_entries",
                      .parameters = "map",
                      .summary = "An array of structs of a key and a value.",
                      .examples = {{"map_entries(map('a', 1))", R"([{"key":"a","value":1}])"}}},
                     anyArguments(1), bindEntries);
  registry.addScalar({.name = "map_contains_key",
                      .parameters = "map, key",
                      .summary = "Whether the map has the key.",
                      .examples = {{"map_contains_key(map('a', 1), 'b')", "false"}}},
                     anyArguments(2), bindContainsKey);
}

}  // namespace osmia::engine
