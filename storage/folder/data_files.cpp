#include "storage/folder/data_files.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/base/ascii.h"
#include "core/io/path_text.h"

namespace osmia::engine {
namespace {

constexpr size_t kMostAlternatives = 10000;

/// Hive 3 keeps each transaction in a folder such as `base_0000005` or `delta_0000006_0000006_0000`.
bool isTransactionFolder(std::string_view name) {
  for (const std::string_view prefix : {"base_", "delta_", "delete_delta_"}) {
    if (!name.starts_with(prefix)) continue;
    // Seven digits, which tells them from a user's `base_2024` and `delta_20240101`.
    const std::string_view id = name.substr(prefix.size(), name.find('_', prefix.size()) - prefix.size());
    return id.size() == 7 && std::ranges::all_of(id, isDigit);
  }
  return false;
}

/// The entries of a folder that one step of a glob means.
void addMatches(FolderSnapshot& folders, const std::string& folder, const std::string& step,
                std::vector<FileInfo>& found) {
  if (step.find_first_of("*?[\\") == std::string::npos) {
    if (std::optional<FileInfo> entry = folders.info(pathUnder(folder, step))) found.push_back(std::move(*entry));
    return;
  }
  for (const FileInfo& entry : folders.list(folder)) {
    const std::string name(lastNameOf(entry.path));
    if (isHiddenName(name) && !isHiddenName(step)) continue;
    if (fnmatch(step.c_str(), name.c_str(), 0) == 0) found.push_back(entry);
  }
}

std::vector<FileInfo> matchGlob(FolderSnapshot& folders, const std::string& top, std::string_view glob) {
  std::vector<FileInfo> matches{{.path = top, .isDirectory = true}};
  for (const std::string_view step : splitText(glob, '/')) {
    if (step.empty()) continue;
    std::vector<FileInfo> deeper;
    for (const FileInfo& match : matches) {
      if (match.isDirectory) addMatches(folders, match.path, std::string(step), deeper);
    }
    matches = std::move(deeper);
  }
  return matches;
}

void addDataFiles(FolderSnapshot& folders, const FileInfo& entry, bool readsSubfolders, std::vector<FileInfo>& found) {
  if (!entry.isDirectory) return found.push_back(entry);
  for (const FileInfo& child : folders.list(entry.path)) {
    const std::string_view name = lastNameOf(child.path);
    if (child.isDirectory && isTransactionFolder(name)) {
      throw SqlError("`{}` is a folder of a transactional table, and cannot be read as plain files", child.path)
          .withHint("Declare a table on the folder above it, with TBLPROPERTIES ('transactional' = 'true').");
    }
    if (isHiddenName(name) || (child.isDirectory && !readsSubfolders)) continue;
    addDataFiles(folders, child, readsSubfolders, found);
  }
}

void sortWithoutRepeats(std::vector<FileInfo>& files) {
  std::ranges::sort(files, {}, &FileInfo::path);
  files.erase(std::ranges::unique(files, {}, &FileInfo::path).begin(), files.end());
}

constexpr std::string_view kGlobCharacters = "*?[{";

}  // namespace

bool isGlob(std::string_view path) { return path.find_first_of(kGlobCharacters) != std::string_view::npos; }

std::string folderAboveGlob(const std::string& path) {
  return isGlob(path) ? parentOf(path.substr(0, path.find_first_of(kGlobCharacters))) : path;
}

/// It starts with the first pair of braces that has none inside.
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

bool matchesGlob(const std::string& glob, const std::string& name) {
  return std::ranges::any_of(
      expandBraces(glob), [&](const std::string& pattern) { return fnmatch(pattern.c_str(), name.c_str(), 0) == 0; });
}

bool isHiddenName(std::string_view name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string_view::npos) ||
         name.ends_with("._COPYING_");
}

std::vector<FileInfo> matchPath(FolderSnapshot& folders, const std::string& path) {
  if (std::optional<FileInfo> entry = folders.info(path)) return {std::move(*entry)};
  std::vector<FileInfo> matches;
  if (!isGlob(path)) return matches;
  const std::string top = folderAboveGlob(path);
  for (const std::string& glob : expandBraces(std::string(pathBelow(top, path))))
    std::ranges::move(matchGlob(folders, top, glob), std::back_inserter(matches));
  sortWithoutRepeats(matches);
  return matches;
}

std::vector<FileInfo> dataFilesAt(FolderSnapshot& folders, const std::vector<FileInfo>& entries, bool readsSubfolders) {
  std::vector<FileInfo> found;
  for (const FileInfo& entry : entries) addDataFiles(folders, entry, readsSubfolders, found);
  sortWithoutRepeats(found);
  return found;
}

std::vector<FileInfo> listDataFiles(FolderSnapshot& folders, const std::string& path) {
  folders.enter(path);
  const std::vector<FileInfo> matches = matchPath(folders, path);
  if (matches.empty() && isGlob(path)) throw SqlError(ErrorClass::PathNotFound, "no file matches the path `{}`", path);
  if (matches.empty()) throw SqlError(ErrorClass::PathNotFound, "the path `{}` does not exist", path);
  return dataFilesAt(folders, matches, true);
}

}  // namespace osmia::engine
