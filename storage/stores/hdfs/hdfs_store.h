#pragma once

#include "storage/stores/remote_store.h"

namespace osmia::engine {

/// HDFS, over its REST protocol WebHDFS.
extern const StoreKind kHdfsStoreKind;

}  // namespace osmia::engine
