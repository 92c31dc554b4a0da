#include "storage/stores/site_files.h"

#include <algorithm>
#include <cstdlib>
#include <pugixml.hpp>
#include <set>

#include "core/base/ascii.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"

namespace osmia::engine {
namespace {

/// Without the prefix of its namespace.
std::string_view localNameOf(const pugi::xml_node& element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

/// A field of a property is an element, or since Hadoop 3 an attribute. Comments and CDATA may cut its text in pieces.
std::string fieldOf(const pugi::xml_node& property, const char* name) {
  std::string text = property.attribute(name).value();
  for (const pugi::xml_node& piece : property.child(name).children()) text += piece.value();
  return std::string(trimSpaces(text));
}

class SiteFileReader {
 public:
  explicit SiteFileReader(FileSystem& files) : files_(files) {}

  void readFile(const std::string& path) {
    constexpr size_t kMostFiles = 1000;
    constexpr uint64_t kLargestFile = 16 << 20;
    if (++fileCount_ > kMostFiles)
      throw SqlError(ErrorClass::InvalidConfValue, "`{}` includes itself, or too many files", path);
    const std::unique_ptr<File> file = files_.open(path);
    if (file->size() > kLargestFile) throw SqlError(ErrorClass::InvalidConfValue, "`{}` is larger than 16 MB", path);
    const Buffer text = file->readAll();
    pugi::xml_document document;
    if (const pugi::xml_parse_result result = document.load_buffer(text.data(), text.size()); !result) {
      const size_t line = 1 + std::ranges::count(text.view().substr(0, result.offset), '\n');
      throw SqlError(ErrorClass::InvalidConfValue, "`{}` is not valid XML, in line {}: {}", path, line,
                     result.description());
    }
    const std::string_view root = localNameOf(document.document_element());
    if (root != "configuration" && root != "property")
      throw SqlError(ErrorClass::InvalidConfValue, "`{}` has no <configuration>", path);
    readChildren(document, path, 0);
  }

  Settings takeProperties() { return std::move(properties_); }

 private:
  void readChildren(const pugi::xml_node& parent, const std::string& path, size_t depth) {
    constexpr size_t kDeepest = 10;
    if (depth > kDeepest) throw SqlError(ErrorClass::InvalidConfValue, "`{}` is nested too deeply", path);
    for (const pugi::xml_node& child : parent.children()) {
      const std::string_view name = localNameOf(child);
      if (name == "property") readProperty(child);
      if (name == "configuration") readChildren(child, path, depth + 1);
      if (name == "include") readInclude(child, path, depth);
    }
  }

  void readProperty(const pugi::xml_node& property) {
    const std::string key = fieldOf(property, "name");
    const std::string value = fieldOf(property, "value");
    if (key.empty() || finalKeys_.contains(key)) return;
    if (!value.empty()) properties_[key] = value;
    if (fieldOf(property, "final") == "true") finalKeys_.insert(key);
  }

  void readInclude(const pugi::xml_node& include, const std::string& path, size_t depth) {
    std::string_view target = include.attribute("href").value();
    if (target.starts_with("file:")) target.remove_prefix(std::string_view("file:").size());
    if (isRemotePath(target))
      throw SqlError(ErrorClass::InvalidConfValue, "`{}` includes a file that is not local", path);
    const std::string included =
        absolutePathOf(target.starts_with('/') ? std::string(target) : pathUnder(parentOf(path), target));
    if (files_.info(included)) return readFile(included);
    const pugi::xml_node fallback =
        include.find_child([](const pugi::xml_node& child) { return localNameOf(child) == "fallback"; });
    if (!fallback)
      throw SqlError(ErrorClass::InvalidConfValue, "`{}` includes `{}`, which does not exist", path, included);
    readChildren(fallback, path, depth + 1);
  }

  FileSystem& files_;
  size_t fileCount_ = 0;
  Settings properties_;
  std::set<std::string> finalKeys_;
};

/// Later files win.
int rankOfSiteFile(std::string_view name) {
  if (name == "core-site.xml") return 0;
  if (name == "hdfs-site.xml") return 2;
  return name == "hive-site.xml" ? 3 : 1;
}

std::optional<std::string> valueOfReference(std::string_view name, const Settings& settings) {
  if (name == "user.name") name = "env.USER";
  if (name == "user.home") name = "env.HOME";
  if (!name.starts_with("env.")) {
    const auto found = settings.find(name);
    return found == settings.end() ? std::nullopt : std::optional(found->second);
  }
  // As in a shell, `-` gives a default for a variable that is not set, and `:-` also for one that is empty.
  name.remove_prefix(std::string_view("env.").size());
  const size_t dash = name.find('-');
  std::string_view variable = name.substr(0, dash);
  const bool mayBeEmpty = dash == std::string_view::npos || !variable.ends_with(':');
  if (!mayBeEmpty) variable.remove_suffix(1);
  const char* value = std::getenv(std::string(variable).c_str());
  if (value != nullptr && (mayBeEmpty || *value != '\0')) return value;
  return dash == std::string_view::npos ? std::nullopt : std::optional(std::string(name.substr(dash + 1)));
}

}  // namespace

Settings readSiteFiles(std::string_view folders, FileSystem& files) {
  if (folders.find("://") != std::string_view::npos)
    throw SqlError(ErrorClass::InvalidConfValue, "osmia.hadoop.conf must list local folders");
  std::string list(folders);
  std::ranges::replace(list, ':', ',');
  std::map<std::pair<int, std::string>, std::string> pathsInOrder;
  for (const std::string_view given : splitText(list, ',')) {
    if (trimSpaces(given).empty()) continue;
    const std::string folder = absolutePathOf(std::string(trimSpaces(given)));
    if (!files.info(folder).value_or(FileInfo()).isDirectory)
      throw SqlError(ErrorClass::InvalidConfValue, "osmia.hadoop.conf lists `{}`, which is not a folder", folder);
    for (const FileInfo& entry : files.list(folder)) {
      const std::string name(lastNameOf(entry.path));
      if (name.ends_with("-site.xml") && !name.starts_with('.'))
        pathsInOrder.try_emplace({rankOfSiteFile(name), name}, entry.path);
    }
  }
  SiteFileReader reader(files);
  for (const auto& [order, path] : pathsInOrder) reader.readFile(path);
  return reader.takeProperties();
}

std::string expandSiteReferences(std::string value, const Settings& settings) {
  constexpr int kMostReplacements = 20;  // Hadoop's limit, which also ends a circle of references.
  size_t done = 0;
  for (int replacements = 0; replacements < kMostReplacements;) {
    // The innermost reference ends first.
    const size_t close = value.find('}', done);
    if (close == std::string::npos) break;
    const size_t open = std::string_view(value).substr(done, close - done).rfind("${");
    const std::optional<std::string> replacement =
        open == std::string_view::npos
            ? std::nullopt
            : valueOfReference(std::string_view(value).substr(done + open + 2, close - done - open - 2), settings);
    if (replacement) {
      value.replace(done + open, close + 1 - done - open, *replacement);
      ++replacements;
    } else {
      done = close + 1;
    }
  }
  return value;
}

}  // namespace osmia::engine
