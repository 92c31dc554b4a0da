#pragma once

#include "core/json/streamed_json.h"
#include "functions/geo/region_file.h"

// The two formats of boundary files. Both leave out the country and streets, which ltt_lgt does not report.

namespace osmia::engine {

/// addrparser's china-region.json: an array of records with `code`, `parentCode`, `name`, `level` and `polyline`.
std::vector<Region> readAddrparser(StreamedJson& records, const StatementContext& context);

/// A FeatureCollection or one Feature, with the properties of DataV.GeoAtlas: `adcode`, `name`, `level` and `parent`.
std::vector<Region> readGeoJson(StreamedJson& root, const StatementContext& context);

}  // namespace osmia::engine
