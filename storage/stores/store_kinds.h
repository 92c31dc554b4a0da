#pragma once

#include "storage/stores/remote_store.h"

namespace osmia::engine {

/// By any of its spellings, in lower case. Null if there is none.
const StoreKind* findStoreKind(std::string_view scheme);

/// A normal path as Hadoop and Spark need it: `s3a://bucket/a`, `hdfs://cluster/a` or `file:/a`. Like theirs, it has no
/// escapes. If `model` is a URI of the same kind of store, such as a table's own location, its scheme is kept.
std::string hadoopUriOf(std::string_view path, std::string_view model = {});

}  // namespace osmia::engine
