#pragma once

#include <string>

#include "core/runtime/statement_context.h"
#include "functions/geo/geo_point.h"

namespace osmia::engine {

enum class RegionLevel : uint8_t { Province, City, District };

struct Region {
  RegionLevel level = RegionLevel::Province;
  /// Digits.
  std::string code;
  /// Empty if the file does not say.
  std::string parentCode;
  std::string name;
  /// May be empty, for a region that only lends its name to those under it.
  Outline outline;
};

/// The provinces, cities and districts in a file of addrparser's format or GeoJSON, plain or compressed. Other JSON
/// objects have none. Damage is an error that names the file and the place.
std::vector<Region> readRegionFile(const std::string& path, const StatementContext& context);

}  // namespace osmia::engine
