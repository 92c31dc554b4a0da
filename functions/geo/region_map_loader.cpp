#include <algorithm>
#include <filesystem>
#include <map>
#include <thread>

#include "core/base/ascii.h"
#include "core/io/file_system.h"
#include "functions/geo/region_map.h"

namespace osmia::engine {
namespace {

constexpr const char* kPathHint =
    "Set osmia.regions.path to addrparser's china-region.json, a GeoJSON file or a folder of them. "
    "docs/geocoding.md says how to get one.";

/// A file, and what tells that it has changed.
struct FileVersion {
  std::string path;
  uint64_t size = 0;
  std::filesystem::file_time_type modified;

  bool operator==(const FileVersion&) const = default;
};

FileVersion versionOf(const FileInfo& file) {
  std::error_code ignored;  // Reading the file reports what is wrong with it.
  return {file.path, file.size, std::filesystem::last_write_time(file.path, ignored)};
}

bool hasJsonEnding(std::string_view name) {
  for (const std::string_view packed : {".gz", ".zst"}) {
    if (name.ends_with(packed)) name.remove_suffix(packed.size());
  }
  return name.ends_with(".json") || name.ends_with(".geojson");
}

void findBoundaryFiles(const std::string& folder, const StatementContext& context, std::vector<FileVersion>& found) {
  context.checkCancelled();
  for (const FileInfo& entry : context.files().list(folder)) {
    const std::string name = toLowerAscii(std::string_view(entry.path).substr(entry.path.rfind('/') + 1));
    if (name.starts_with('.')) continue;
    if (entry.isDirectory) {
      findBoundaryFiles(entry.path, context, found);
    } else if (hasJsonEnding(name)) {
      found.push_back(versionOf(entry));
    }
  }
}

std::vector<FileVersion> boundaryFilesAt(const std::string& path, const StatementContext& context) {
  const std::optional<FileInfo> info = context.files().info(path);
  if (!info)
    throw SqlError(ErrorClass::PathNotFound, "the boundary file `{}` does not exist", path).withHint(kPathHint);
  if (!info->isDirectory) return {versionOf(*info)};
  std::vector<FileVersion> files;
  findBoundaryFiles(path, context, files);
  if (files.empty()) throw SqlError("the folder `{}` has no .json or .geojson file", path).withHint(kPathHint);
  return files;
}

/// What one file has of a region: most often one record, but a GIS program may write one for each island.
struct RegionParts {
  std::vector<Region> parts;
  size_t vertexCount = 0;
};

using RegionsByKey = std::map<std::pair<RegionLevel, std::string>, RegionParts>;

RegionsByKey groupParts(std::vector<Region> regions) {
  RegionsByKey grouped;
  for (Region& region : regions) {
    RegionParts& group = grouped[{region.level, region.code}];
    for (const Ring& ring : region.outline) group.vertexCount += ring.size();
    group.parts.push_back(std::move(region));
  }
  return grouped;
}

/// DataV repeats a region from file to file, at several scales and not always with its parent.
std::vector<Region> keepMostDetailed(std::vector<std::vector<Region>> regionsOfFiles) {
  RegionsByKey best;
  for (std::vector<Region>& regions : regionsOfFiles) {
    for (auto& [key, other] : groupParts(std::move(regions))) {
      RegionParts& kept = best[key];
      if (kept.parts.empty() || other.vertexCount > kept.vertexCount) std::swap(kept, other);
      for (Region& part : kept.parts) {
        if (part.parentCode.empty() && !other.parts.empty()) part.parentCode = other.parts.front().parentCode;
      }
    }
  }
  std::vector<Region> regions;
  for (auto& [key, kept] : best) std::ranges::move(kept.parts, std::back_inserter(regions));
  return regions;
}

std::vector<Region> readRegions(const std::string& path, const std::vector<FileVersion>& files,
                                const StatementContext& context) {
  std::vector<std::vector<Region>> regionsOfFiles(files.size());
  context.parallelFor("read regions", files.size(),
                      [&](size_t i) { regionsOfFiles[i] = readRegionFile(files[i].path, context); });
  std::vector<Region> regions = keepMostDetailed(std::move(regionsOfFiles));
  if (std::ranges::all_of(regions, [](const Region& region) { return region.outline.empty(); })) {
    throw SqlError("`{}` has no outline of a province, a city or a district", path).withHint(kPathHint);
  }
  return regions;
}

/// Waits for another statement's load in a way that can be cancelled.
std::unique_lock<std::mutex> lockUnlessCancelled(std::mutex& mutex, const StatementContext& context) {
  std::unique_lock lock(mutex, std::defer_lock);
  while (!lock.try_lock()) {
    context.checkCancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return lock;
}

}  // namespace

std::shared_ptr<const RegionMap> RegionMap::open(const std::string& path, const StatementContext& context) {
  struct Loaded {
    std::string path;
    std::vector<FileVersion> files;
    std::shared_ptr<const RegionMap> map;
  };
  constexpr size_t kMostMapsKept = 4;
  // Guards `loaded`. It is held while a map is built, so that two statements never build the same one.
  static std::mutex mutex;
  static std::vector<Loaded> loaded;  // The oldest first.

  const std::vector<FileVersion> files = boundaryFilesAt(path, context);
  const std::unique_lock lock = lockUnlessCancelled(mutex, context);
  if (const auto known = std::ranges::find(loaded, path, &Loaded::path); known != loaded.end()) {
    if (known->files == files) return known->map;
    loaded.erase(known);
  }
  if (loaded.size() == kMostMapsKept) loaded.erase(loaded.begin());
  loaded.push_back({path, files, std::make_shared<const RegionMap>(readRegions(path, files, context), context)});
  return loaded.back().map;
}

}  // namespace osmia::engine
