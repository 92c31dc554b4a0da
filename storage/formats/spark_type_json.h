#pragma once

#include "core/types/type.h"

namespace osmia::engine {

/// A type as Spark records it in the footers of files and in a Metastore.
std::string sparkJsonOf(const Type& type);

}  // namespace osmia::engine
