#include "functions/geo/region_map.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/vector/vector_builder.h"

namespace osmia::engine {
namespace {

constexpr size_t kLevelCount = 3;

/// The order in which regions claim a point.
bool comesBefore(const Region& left, const Region& right) {
  if (left.level != right.level) return left.level > right.level;
  if (left.code.size() != right.code.size()) return left.code.size() < right.code.size();
  return left.code < right.code;
}

/// A region and its ancestors, by level. Null for a level that has none.
using Lineage = std::array<const Region*, kLevelCount>;
using RegionsByCode = std::array<std::map<std::string_view, const Region*>, kLevelCount>;

Lineage lineageOf(const Region& region, const RegionsByCode& regionsByCode) {
  Lineage lineage{};
  auto level = static_cast<size_t>(region.level);
  const Region* highest = lineage[level] = &region;
  while (level-- > 0) {
    const auto parent = regionsByCode[level].find(highest->parentCode);
    if (parent != regionsByCode[level].end()) highest = lineage[level] = parent->second;
  }
  return lineage;
}

VectorPtr makeAddresses(const std::vector<Region>& regions) {
  RegionsByCode regionsByCode;
  for (const Region& region : regions) regionsByCode[static_cast<size_t>(region.level)].emplace(region.code, &region);

  VectorBuilder addresses(RegionMap::addressType(), regions.size() + 1);
  for (const Region& region : regions) {
    const Lineage lineage = lineageOf(region, regionsByCode);
    for (size_t level = 0; level < kLevelCount; ++level) {
      VectorBuilder& names = addresses.child(2 * level);
      VectorBuilder& codes = addresses.child(2 * level + 1);
      if (lineage[level] == nullptr) {
        names.appendNull();
        codes.appendNull();
      } else {
        names.appendString(lineage[level]->name);
        codes.appendString(lineage[level]->code);
      }
    }
    addresses.closeStruct();
  }
  addresses.appendNull();
  return addresses.finish();
}

}  // namespace

RegionMap::RegionMap(std::vector<Region> regions, const StatementContext& context) {
  std::ranges::stable_sort(regions, comesBefore);
  addresses_ = makeAddresses(regions);
  std::vector<Outline> outlines;
  outlines.reserve(regions.size());
  for (Region& region : regions) outlines.push_back(std::move(region.outline));
  index_.emplace(std::move(outlines), context);
}

Type RegionMap::addressType() {
  std::vector<Field> fields;
  for (const char* name :
       {"province_name", "province_code", "city_name", "city_code", "district_name", "district_code"}) {
    fields.push_back({name, TypeKind::String});
  }
  return Type::structOf(std::move(fields));
}

}  // namespace osmia::engine
