#pragma once

#include "storage/stores/remote_store.h"

namespace osmia::engine {

/// A bucket of S3, or of a store that speaks its protocol. A folder exists while any key lies under it. A file is
/// renamed by a copy within the server and a delete, and a folder not at all.
extern const StoreKind kS3StoreKind;

}  // namespace osmia::engine
