#pragma once

#include "storage/stores/remote_store.h"

namespace osmia::engine {

/// Opens a listed file for reading, with no request. A large read is one request. A small one fetches a block around
/// it, which serves the reads that are likely to follow.
std::unique_ptr<File> openRemoteFile(RemoteStore& store, const FileInfo& file);

}  // namespace osmia::engine
