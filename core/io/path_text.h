#pragma once

#include <string>
#include <string_view>

// Paths as text. They are absolute and normal: no `.`, `..` or doubled `/`, and none ends in `/` but the root.
// A remote one has the form `scheme://authority/a/b`, and its root is `scheme://authority`.

namespace osmia::engine {

inline bool isRemotePath(std::string_view path) { return !path.starts_with('/') && path.find("://") != path.npos; }

inline std::string_view lastNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// The root is its own parent.
inline std::string parentOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (isRemotePath(path) && slash == path.find("://") + 2) return std::string(path);
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

inline std::string pathUnder(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!name.empty() && !path.ends_with('/')) path += '/';
  return path.append(name);
}

inline bool isAtOrUnder(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

inline bool isUnder(std::string_view path, std::string_view folder) {
  return path != folder && isAtOrUnder(path, folder);
}

/// What follows `folder` in a path that is at or under it.
inline std::string_view pathBelow(std::string_view folder, std::string_view path) {
  path.remove_prefix(folder.size());
  return path.substr(path.starts_with('/') ? 1 : 0);
}

}  // namespace osmia::engine
