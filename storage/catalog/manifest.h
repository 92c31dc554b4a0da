#pragma once

#include "storage/catalog/catalog.h"

// The file that holds a catalog; docs/storage.md has the bytes.

namespace osmia::engine {

/// The first bytes of a manifest hold its checksum, so they tell one catalog from another.
inline constexpr size_t kManifestHeaderSize = 20;

std::string encodeManifest(const Catalog& catalog);

/// Throws an error that names `path` if the bytes are damaged or of a newer format.
Catalog decodeManifest(std::string_view bytes, const std::string& path, const std::string& segmentFolder);

}  // namespace osmia::engine
