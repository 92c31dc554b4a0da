#include "storage/formats/file_listing.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {
namespace {

constexpr size_t kMostAlternatives = 10000;

std::string lastName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

bool isHidden(std::string_view name) { return name.starts_with('_') || name.starts_with('.'); }

void addFilesUnder(FileSystem& files, const FileInfo& entry, std::vector<FileInfo>& found) {
  if (!entry.isDirectory) {
    found.push_back(entry);
    return;
  }
  for (const FileInfo& child : files.list(entry.path)) {
    if (!isHidden(lastName(child.path))) addFilesUnder(files, child, found);
  }
}

/// Turns `a{b,c}` into `ab` and `ac`, starting with the first pair of braces that has none inside.
std::vector<std::string> expandBraces(const std::string& glob) {
  std::vector<std::string> expanded;
  std::vector<std::string> pending{glob};
  while (!pending.empty()) {
    const std::string pattern = std::move(pending.back());
    pending.pop_back();
    const size_t close = pattern.find('}');
    const size_t open = close == std::string::npos ? close : pattern.rfind('{', close);
    if (open == std::string::npos) {
      expanded.push_back(pattern);
      continue;
    }
    for (const std::string_view choice : splitText(std::string_view(pattern).substr(open + 1, close - open - 1), ',')) {
      pending.push_back(fmt::format("{}{}{}", pattern.substr(0, open), choice, pattern.substr(close + 1)));
    }
    if (expanded.size() + pending.size() > kMostAlternatives) {
      throw SqlError("the path `{}` has more than {} alternatives", glob, kMostAlternatives);
    }
  }
  return expanded;
}

/// The entries of a folder that one step of a glob means.
void addMatches(FileSystem& files, const std::string& folder, const std::string& step, std::vector<FileInfo>& found) {
  if (step.find_first_of("*?[\\") == std::string::npos) {
    std::optional<FileInfo> entry = files.info(folder + (folder.ends_with('/') ? "" : "/") + step);
    if (entry) found.push_back(std::move(*entry));
    return;
  }
  for (FileInfo& entry : files.list(folder)) {
    const std::string name = lastName(entry.path);
    if (isHidden(name) && !isHidden(step)) continue;
    if (fnmatch(step.c_str(), name.c_str(), 0) == 0) found.push_back(std::move(entry));
  }
}

std::vector<FileInfo> matchGlob(FileSystem& files, const std::string& glob) {
  std::vector<FileInfo> matches{{.path = glob.starts_with('/') ? "/" : ".", .isDirectory = true}};
  for (const std::string_view step : splitText(glob, '/')) {
    if (step.empty()) continue;
    std::vector<FileInfo> deeper;
    for (const FileInfo& match : matches) {
      if (match.isDirectory) addMatches(files, match.path, std::string(step), deeper);
    }
    matches = std::move(deeper);
  }
  return matches;
}

}  // namespace

std::vector<FileInfo> listDataFiles(FileSystem& files, const std::string& path) {
  std::vector<FileInfo> matches;
  if (std::optional<FileInfo> entry = files.info(path)) {
    matches.push_back(std::move(*entry));
  } else if (path.find_first_of("*?[{") != std::string::npos) {
    for (const std::string& glob : expandBraces(path)) {
      for (FileInfo& match : matchGlob(files, glob)) matches.push_back(std::move(match));
    }
    if (matches.empty()) throw SqlError("no file matches the path `{}`", path);
  } else {
    throw SqlError("the path `{}` does not exist", path);
  }

  std::vector<FileInfo> found;
  for (const FileInfo& match : matches) addFilesUnder(files, match, found);
  std::ranges::sort(found, {}, &FileInfo::path);
  found.erase(std::ranges::unique(found, {}, &FileInfo::path).begin(), found.end());
  return found;
}

}  // namespace osmia::engine
