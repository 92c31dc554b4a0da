#pragma once

#include "storage/warehouse/root.h"

namespace osmia::engine {

/// Reads the body of a manifest of format 1, which holds the whole catalog. It becomes version 0 of the warehouse, none
/// of whose objects has a file of its own yet, so the first commit writes them all.
Root decodeFormat1(std::string_view body, const std::string& segmentFolder);

}  // namespace osmia::engine
