#pragma once

#include "storage/stores/hdfs/webhdfs_client.h"
#include "storage/stores/remote_store.h"

namespace osmia::engine {

/// HDFS shows a file while it is written, so this writes under a hidden name and then renames. A file that is smaller
/// than a part is one request, which can be retried. A larger one is a stream.
std::unique_ptr<Upload> beginHdfsUpload(RemoteStore& store, WebHdfsClient& client, std::string path);

}  // namespace osmia::engine
