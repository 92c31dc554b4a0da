#include "storage/stores/store_kinds.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/base/check.h"
#include "core/io/path_text.h"
#include "storage/stores/hdfs/hdfs_store.h"
#include "storage/stores/s3/s3_store.h"

namespace osmia::engine {

const StoreKind* findStoreKind(std::string_view scheme) {
  for (const StoreKind* kind : {&kHdfsStoreKind, &kS3StoreKind}) {
    if (std::ranges::count(splitText(kind->spellings, ','), scheme) > 0) return kind;
  }
  return nullptr;
}

std::string hadoopUriOf(std::string_view path, std::string_view model) {
  if (!isRemotePath(path)) return fmt::format("file:{}", path);
  const size_t colon = path.find(':');
  const StoreKind* kind = findStoreKind(path.substr(0, colon));
  OSMIA_CHECK(kind != nullptr);
  std::string scheme = toLowerAscii(model.substr(0, model.find(':')));
  if (findStoreKind(scheme) != kind) scheme = splitText(kind->spellings, ',').front();
  // To Hadoop, a URI without a path means the user's home folder.
  return fmt::format("{}{}{}", scheme, path.substr(colon), path == parentOf(path) ? "/" : "");
}

}  // namespace osmia::engine
