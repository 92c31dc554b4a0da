#include "functions/geo/region_formats.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/base/ascii.h"

namespace osmia::engine {
namespace {

using Kind = StreamedJson::Kind;

/// What both formats say of a region, as they write it.
struct Description {
  std::string_view code;
  std::string_view parentCode;
  std::string_view name;
  std::string_view level;
};

/// addrparser numbers the levels in this order.
constexpr std::array<std::string_view, 5> kLevelNames{"country", "province", "city", "district", "street"};

/// Nothing for the country and for streets.
std::optional<RegionLevel> parseLevel(std::string_view text) {
  for (size_t i = 0; i < kLevelNames.size(); ++i) {
    if (text != std::to_string(i) && !equalsIgnoreCase(text, kLevelNames[i])) continue;
    if (i == 0 || i + 1 == kLevelNames.size()) return std::nullopt;
    return static_cast<RegionLevel>(i - 1);
  }
  throw SqlError("`level` must be province, city or district, or 1, 2 or 3, not `{:.40}`", text);
}

/// Exports from GIS programs write a whole number as `330100.0`.
std::string parseCode(std::string_view text) {
  if (text.ends_with(".0")) text.remove_suffix(2);
  if (!std::ranges::all_of(text, isDigit)) throw SqlError("a region's code must be digits, not `{:.40}`", text);
  return std::string(text);
}

std::optional<Region> toRegion(const Description& description, std::string_view codeKey) {
  if (description.code.empty()) throw SqlError("`{}` is missing", codeKey);
  if (description.level.empty()) throw SqlError("`level` is missing");
  const std::optional<RegionLevel> level = parseLevel(description.level);
  if (!level) return std::nullopt;
  if (description.name.empty()) throw SqlError("`name` is missing");
  return Region{*level, parseCode(description.code), parseCode(description.parentCode), std::string(description.name)};
}

GeoPoint requireOnEarth(GeoPoint point) {
  if (point.isOnEarth()) return point;
  throw SqlError("{},{} is not a longitude and a latitude in degrees", point.longitude, point.latitude);
}

/// Runs `read`, and names the record in any error.
template <typename Read>
void readingRecord(std::string_view noun, size_t number, const Read& read) {
  try {
    read();
  } catch (const SqlError& error) {
    throw SqlError("{} {}: {}", noun, number, error.what());
  }
}

GeoPoint parsePoint(std::string_view text) {
  const auto parse = [](std::string_view number, double& value) {
    number = trimSpaces(number);
    const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
    return error == std::errc() && end == number.data() + number.size();
  };
  const size_t comma = text.find(',');
  GeoPoint point;
  if (comma == std::string_view::npos || !parse(text.substr(0, comma), point.longitude) ||
      !parse(text.substr(comma + 1), point.latitude)) {
    throw SqlError("`{:.40}` in its polyline is not `longitude,latitude`", text);
  }
  return requireOnEarth(point);
}

/// `|` separates rings, and `;` points.
Outline parsePolyline(std::string_view polyline) {
  Outline outline;
  for (const std::string_view ringText : splitText(polyline, '|')) {
    const std::vector<std::string_view> points = splitText(ringText, ';');
    Ring ring;
    ring.reserve(points.size());
    for (const std::string_view point : points) {
      if (!trimSpaces(point).empty()) ring.push_back(parsePoint(point));
    }
    if (!ring.empty()) outline.push_back(std::move(ring));
  }
  return outline;
}

/// Collects one Feature. The members of a GeoJSON object come in any order.
class FeatureReader {
 public:
  void readMember(std::string_view key, StreamedJson& value) {
    if (value.kind() == Kind::Null) return;
    if (key == "properties") readProperties(value);
    if (key == "geometry") readGeometry(value);
  }

  void addTo(std::vector<Region>& regions) {
    // DataV adds the nine-dash line as a nameless feature, with a code such as `100000_JD`.
    if (isPointOrLine_ || description_.code.ends_with("_JD")) return;
    if (description_.parentCode.empty()) description_.parentCode = lastAncestor_;
    if (std::optional<Region> region = toRegion(description_, "adcode")) {
      region->outline = std::move(outline_);
      regions.push_back(std::move(*region));
    }
  }

  bool hasGeometry() const { return hasGeometry_; }

 private:
  /// A MultiPolygon's coordinates: polygons, rings, positions.
  static constexpr int kMostArrayLevels = 4;

  void readProperties(StreamedJson& properties) {
    properties.forEachField([&](std::string_view key, StreamedJson& value) {
      if (value.kind() == Kind::Null) return;
      if (key == "adcode") description_.code = value.stringOrNumber();
      if (key == "name") description_.name = value.string();
      if (key == "level") description_.level = value.stringOrNumber();
      if (key == "parent") readParent(value);
      if (key == "acroutes" && value.kind() == Kind::Array) {
        value.forEachElement([&](StreamedJson& ancestor) { lastAncestor_ = ancestor.stringOrNumber(); });
      }
    });
  }

  void readParent(StreamedJson& parent) {
    if (parent.kind() == Kind::Object) {
      parent.forEachField([&](std::string_view key, StreamedJson& value) {
        if (key == "adcode" && value.kind() != Kind::Null) description_.parentCode = value.stringOrNumber();
      });
      return;
    }
    // The bare code, or the object as text, which is how GIS programs save it.
    const std::string_view text = parent.stringOrNumber();
    const auto* first = std::ranges::find_if(text, isDigit);
    description_.parentCode = {first, std::find_if_not(first, text.end(), isDigit)};
  }

  void readGeometry(StreamedJson& geometry) {
    hasGeometry_ = true;
    std::string_view type;
    geometry.forEachField([&](std::string_view key, StreamedJson& value) {
      if (key == "type") type = value.string();
      if (key == "coordinates") readCoordinates(value, kMostArrayLevels);
    });
    isPointOrLine_ = type.ends_with("Point") || type.ends_with("LineString");
    if (!isPointOrLine_ && type != "Polygon" && type != "MultiPolygon") {
      throw SqlError("its geometry must be a Polygon or a MultiPolygon, not `{:.40}`", type);
    }
  }

  /// Returns the point if the array is a position. Any array of positions becomes a ring, whatever its depth.
  std::optional<GeoPoint> readCoordinates(StreamedJson& array, int levelsLeft) {
    if (levelsLeft == 0) throw SqlError("its coordinates are nested too deeply");
    struct {
      int levelsLeft;
      size_t numberCount = 0;
      std::array<double, 3> numbers{};  // The last takes the altitude, and whatever follows it.
      Ring ring;
    } found{levelsLeft};
    array.forEachElement([this, &found](StreamedJson& element) {
      if (element.kind() != Kind::Array) {
        found.numbers[std::min<size_t>(found.numberCount++, 2)] = element.number();
      } else if (const std::optional<GeoPoint> point = readCoordinates(element, found.levelsLeft - 1)) {
        found.ring.push_back(*point);
      }
    });
    if (!found.ring.empty()) outline_.emplace_back(found.ring.begin(), found.ring.end());
    if (found.numberCount == 0) return std::nullopt;
    if (found.numberCount == 1) throw SqlError("a position has no latitude");
    return requireOnEarth({found.numbers[0], found.numbers[1]});
  }

  Description description_;
  std::string_view lastAncestor_;
  Outline outline_;
  bool hasGeometry_ = false;
  bool isPointOrLine_ = false;
};

}  // namespace

std::vector<Region> readAddrparser(StreamedJson& records, const StatementContext& context) {
  struct Polyline {
    size_t recordNumber;
    std::string_view text;
  };
  std::vector<Region> regions;
  std::vector<Polyline> polylines;
  size_t number = 0;
  records.forEachElement([&](StreamedJson& record) {
    context.checkCancelled();
    readingRecord("record", ++number, [&] {
      Description description;
      std::string_view polyline;
      record.forEachField([&](std::string_view key, StreamedJson& value) {
        if (value.kind() == Kind::Null) return;
        if (key == "code") description.code = value.stringOrNumber();
        if (key == "parentCode") description.parentCode = value.stringOrNumber();
        if (key == "name") description.name = value.string();
        if (key == "level") description.level = value.stringOrNumber();
        if (key == "polyline") polyline = value.string();
      });
      if (std::optional<Region> region = toRegion(description, "code")) {
        regions.push_back(std::move(*region));
        polylines.push_back({number, polyline});
      }
    });
  });
  context.parallelFor("read regions", regions.size(), [&](size_t i) {
    readingRecord("record", polylines[i].recordNumber, [&] { regions[i].outline = parsePolyline(polylines[i].text); });
  });
  return regions;
}

std::vector<Region> readGeoJson(StreamedJson& root, const StatementContext& context) {
  std::vector<Region> regions;
  size_t number = 0;
  const auto readFeature = [&](StreamedJson& members) {
    context.checkCancelled();
    readingRecord("feature", ++number, [&] {
      FeatureReader feature;
      members.forEachField([&](std::string_view key, StreamedJson& value) { feature.readMember(key, value); });
      feature.addTo(regions);
    });
  };
  FeatureReader rootAsFeature;
  root.forEachField([&](std::string_view key, StreamedJson& value) {
    if (key == "features") return value.forEachElement(readFeature);
    rootAsFeature.readMember(key, value);
  });
  if (rootAsFeature.hasGeometry()) rootAsFeature.addTo(regions);
  return regions;
}

}  // namespace osmia::engine
