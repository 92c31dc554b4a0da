#pragma once

#include "core/vector/vector.h"
#include "functions/geo/outline_index.h"
#include "functions/geo/region_file.h"

namespace osmia::engine {

/// Provinces, cities and districts, ready for look-ups from any number of threads.
class RegionMap {
 public:
  /// The map in a boundary file, or in all of those under a folder. The process keeps it for later statements, and
  /// reads it again only if the files have changed.
  static std::shared_ptr<const RegionMap> open(const std::string& path, const StatementContext& context);

  RegionMap(std::vector<Region> regions, const StatementContext& context);

  /// The name and code of a province, a city and a district.
  static Type addressType();

  /// A flat vector with the address of each region, and last of all a NULL for the points outside them.
  const VectorPtr& addresses() const { return addresses_; }
  uint32_t nowhere() const { return static_cast<uint32_t>(addresses_->size() - 1); }

  /// Gives each point a row of addresses(): that of its district, or else its city, or else its province. Among
  /// regions of one level that overlap, the lowest code wins.
  void locate(const double* longitudes, const double* latitudes, size_t count, uint32_t* rows) const {
    index_->locate(longitudes, latitudes, count, rows);
  }

 private:
  VectorPtr addresses_;
  std::optional<OutlineIndex> index_;
};

}  // namespace osmia::engine
