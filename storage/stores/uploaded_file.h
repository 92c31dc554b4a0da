#pragma once

#include "storage/stores/remote_store.h"

namespace osmia::engine {

/// A new remote file. It collects what is appended into the parts of an Upload, which its one sync() completes.
std::unique_ptr<File> createUploadedFile(RemoteStore& store, const std::string& path);

}  // namespace osmia::engine
