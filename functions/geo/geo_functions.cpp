#include <cstdlib>
#include <utility>

#include "core/vector/reshape.h"
#include "functions/geo/coordinate_system.h"
#include "functions/geo/region_map.h"
#include "functions/geo/shapes.h"
#include "functions/registry/plain_scalar.h"

namespace osmia::engine {

/// A result of struct<lon, lat>.
template <>
struct PlainType<GeoPoint> {
  static Type type() { return Type::structOf({{"lon", TypeKind::Double}, {"lat", TypeKind::Double}}); }
  static void append(VectorBuilder& out, GeoPoint point) {
    out.child(0).append(point.longitude);
    out.child(1).append(point.latitude);
    out.closeStruct();
  }
};

namespace {

/// Checks the points that one thread gives to one call, and warns of the commonest mistake.
class PointCheck {
 public:
  explicit PointCheck(const CallSite& site) : function_(site.name()) {}

  bool accepts(GeoPoint point, const StatementContext& context) {
    if (point.isOnEarth()) return true;
    if (std::abs(point.latitude) > 90 && !std::exchange(hasWarned_, true)) {
      context.warn(fmt::format(
          "`{}` gave NULL for a latitude beyond 90 degrees; its arguments look swapped, as longitude comes first",
          function_));
    }
    return false;
  }

 private:
  std::string function_;
  bool hasWarned_ = false;
};

/// A STRING argument that describes a T. A constant is parsed once, as the call is bound; a column when its text
/// differs from that of the row before.
template <typename T>
class ParsedArgument {
 public:
  ParsedArgument(const CallSite& site, size_t index, T (*parse)(std::string_view)) : parse_(parse) {
    const Value* constant = site.constant(index);
    isConstant_ = constant != nullptr && !constant->isNull();
    if (isConstant_) parsed_ = parse(constant->asString());
  }

  const T& operator()(std::string_view text) {
    if (!isConstant_ && (!parsed_ || text != text_)) {
      parsed_ = parse_(text);
      text_ = text;
    }
    return *parsed_;
  }

 private:
  T (*parse_)(std::string_view);
  bool isConstant_;
  std::string text_;
  std::optional<T> parsed_;
};

/// Some DOUBLEs, and then some STRINGs.
Signature numbersAndTexts(size_t numberCount, size_t textCount) {
  std::vector<Type> types(numberCount, TypeKind::Double);
  types.resize(numberCount + textCount, TypeKind::String);
  return {std::move(types)};
}

std::string regionsPath(const StatementContext& context) {
  const char* fromEnvironment = std::getenv("OSMIA_REGIONS");
  std::string path = context.setting("osmia.regions.path").value_or("");
  if (path.size() >= 2 && (path.front() == '\'' || path.front() == '"') && path.back() == path.front()) {
    path = path.substr(1, path.size() - 2);  // SET keeps the quotes of a value.
  }
  if (path.empty() && fromEnvironment != nullptr) path = fromEnvironment;
  if (!path.empty()) return path;
  throw SqlError("`ltt_lgt` needs a boundary file, and osmia.regions.path is not set")
      .withHint(
          "Run `SET osmia.regions.path=china-region.json`, or set OSMIA_REGIONS in the environment. "
          "docs/geocoding.md says how to get the file.");
}

/// The result is a dictionary over the map's addresses, so no string is touched for a row.
VectorPtr lookUpAddresses(const Arguments& arguments, const RegionMap& map, PointCheck& check) {
  const size_t rowCount = arguments.rowCount;
  const VectorPtr coordinates[] = {flatten(arguments.vectors[0]), flatten(arguments.vectors[1])};
  const auto* longitudes = coordinates[0]->values<double>();
  const auto* latitudes = coordinates[1]->values<double>();
  Buffer indices = Buffer::of<uint32_t>(rowCount);
  auto* addresses = indices.data<uint32_t>();
  map.locate(longitudes, latitudes, rowCount, addresses);

  const Buffer nulls = mergeNulls(coordinates, rowCount);
  const auto* isNull = nulls.data<uint8_t>();
  for (size_t row = 0; row < rowCount; ++row) {
    if (isNull != nullptr && isNull[row] != 0) {
      addresses[row] = map.nowhere();
    } else if (std::abs(latitudes[row]) > 90) {
      check.accepts({longitudes[row], latitudes[row]}, arguments.context);
    }
  }
  return Vector::dictionary(map.addresses(), std::move(indices), rowCount);
}

ExprPtr bindReverseGeocode(CallSite& site) {
  auto lookUp = [map = RegionMap::open(regionsPath(site.context()), site.context()), check = PointCheck(site)](
                    const Arguments& arguments) mutable { return lookUpAddresses(arguments, *map, check); };
  return site.call(RegionMap::addressType(), kernelOf(std::move(lookUp)), {.nulls = NullHandling::Propagated});
}

ExprPtr bindDistance(CallSite& site) {
  return bindPlain(site,
                   [check = PointCheck(site)](const StatementContext& context, double longitude, double latitude,
                                              double toLongitude, double toLatitude) mutable -> std::optional<double> {
                     const GeoPoint from{longitude, latitude};
                     const GeoPoint to{toLongitude, toLatitude};
                     if (!check.accepts(from, context) || !check.accepts(to, context)) return std::nullopt;
                     return distanceBetween(from, to);
                   });
}

ExprPtr bindTrackDistance(CallSite& site) {
  return bindPlain(site,
                   [check = PointCheck(site), track = ParsedArgument(site, 2, Track::fromWkt)](
                       const StatementContext& context, double longitude, double latitude,
                       std::string_view wkt) mutable -> std::optional<double> {
                     if (!check.accepts({longitude, latitude}, context)) return std::nullopt;
                     return track(wkt).distanceTo({longitude, latitude});
                   });
}

ExprPtr bindInCircle(CallSite& site) {
  auto isInside = [check = PointCheck(site)](const StatementContext& context, double longitude, double latitude,
                                             double centreLongitude, double centreLatitude,
                                             double radius) mutable -> std::optional<bool> {
    const GeoPoint point{longitude, latitude};
    const GeoPoint centre{centreLongitude, centreLatitude};
    if (!check.accepts(point, context) || !check.accepts(centre, context) || std::isnan(radius)) return std::nullopt;
    return distanceBetween(point, centre) < radius;
  };
  return bindPlain(site, std::move(isInside));
}

ExprPtr bindInBox(CallSite& site) {
  auto isInside = [check = PointCheck(site)](const StatementContext& context, double longitude, double latitude,
                                             double west, double north, double east,
                                             double south) mutable -> std::optional<bool> {
    const GeoPoint points[] = {{longitude, latitude}, {west, north}, {east, south}};
    for (const GeoPoint point : points) {
      if (!check.accepts(point, context)) return std::nullopt;
    }
    return isInBox(points[0], points[1], points[2]);
  };
  return bindPlain(site, std::move(isInside));
}

ExprPtr bindInPolygon(CallSite& site) {
  return bindPlain(site,
                   [check = PointCheck(site), area = ParsedArgument(site, 2, Area::fromWkt)](
                       const StatementContext& context, double longitude, double latitude,
                       std::string_view wkt) mutable -> std::optional<bool> {
                     if (!check.accepts({longitude, latitude}, context)) return std::nullopt;
                     return area(wkt).contains({longitude, latitude});
                   });
}

ExprPtr bindConvert(CallSite& site) {
  auto convert = [check = PointCheck(site), from = ParsedArgument(site, 2, coordinateSystemNamed),
                  to = ParsedArgument(site, 3, coordinateSystemNamed)](
                     const StatementContext& context, double longitude, double latitude, std::string_view fromName,
                     std::string_view toName) mutable -> std::optional<GeoPoint> {
    if (!check.accepts({longitude, latitude}, context)) return std::nullopt;
    return convertCoordinates({longitude, latitude}, from(fromName), to(toName));
  };
  return bindPlain(site, std::move(convert));
}

}  // namespace

void registerGeoFunctions(FunctionRegistry& registry) {
  registry.addScalar(
      {.name = "ltt_lgt",
       .aliases = {"reverse_geocode", "GetRegionInfo"},
       .classNames = {"com.hive.udf.LgtLttUDF"},
       .parameters = "lon, lat",
       .summary = "The province, city and district of a point, each with its name and code, from the boundaries in "
                  "osmia.regions.path; NULL outside them. The examples use the invented map in examples/data.",
       .examples = {{"ltt_lgt(150.5, 20.5)",
                     R"({"province_name":"Westmark","province_code":"910000","city_name":"Alder",)"
                     R"("city_code":"910100","district_name":"Millbank","district_code":"910101"})"},
                    {"ltt_lgt(152.5, 21.5).city_name", "Cedar"},
                    {"ltt_lgt(0, 0)", "NULL"}}},
      numbersAndTexts(2, 0), bindReverseGeocode);
  registry.addScalar({.name = "geo_distance",
                      .parameters = "lon1, lat1, lon2, lat2",
                      .summary = "The metres between two points, on a sphere with a radius of 6,378,137 metres.",
                      .examples = {{"round(geo_distance(120, 30, 120, 31))", "111319.0"}}},
                     numbersAndTexts(4, 0), bindDistance);
  registry.addScalar(
      {.name = "geo_track_distance",
       .parameters = "lon, lat, wkt",
       .summary = "The metres from a point to the nearest place on a LINESTRING or MULTILINESTRING in WKT.",
       .examples = {{"round(geo_track_distance(120.5, 0.01, 'LINESTRING(120 0, 121 0)'))", "1113.0"}}},
      numbersAndTexts(2, 1), bindTrackDistance);
  registry.addScalar({.name = "geo_in_circle",
                      .parameters = "lon, lat, centre_lon, centre_lat, metres",
                      .summary = "Whether a point is less than that many metres from the centre.",
                      .examples = {{"geo_in_circle(120, 30.001, 120, 30, 200)", "true"}}},
                     numbersAndTexts(5, 0), bindInCircle);
  registry.addScalar({.name = "geo_in_box",
                      .parameters = "lon, lat, lon1, lat1, lon2, lat2",
                      .summary = "Whether a point lies strictly between two opposite corners, given in any order.",
                      .examples = {{"geo_in_box(120.5, 30.5, 120, 31, 121, 30)", "true"}}},
                     numbersAndTexts(6, 0), bindInBox);
  registry.addScalar({.name = "geo_in_polygon",
                      .parameters = "lon, lat, wkt",
                      .summary = "Whether a point lies in a POLYGON or MULTIPOLYGON in WKT, and in none of its holes.",
                      .examples = {{"geo_in_polygon(3, 1, 'POLYGON((0 0, 4 0, 4 4, 0 0))')", "true"}}},
                     numbersAndTexts(2, 1), bindInPolygon);
  registry.addScalar(
      {.name = "geo_convert",
       .parameters = "lon, lat, from, to",
       .summary = "Converts a point among 'WGS-84' (GPS), 'GCJ-02' (Amap) and 'BD-09' (Baidu), as struct<lon, lat>.",
       .examples = {{"round(geo_convert(116.404, 39.915, 'WGS-84', 'GCJ-02').lon, 5)", "116.41024"}}},
      numbersAndTexts(2, 2), bindConvert);
}

}  // namespace osmia::engine
