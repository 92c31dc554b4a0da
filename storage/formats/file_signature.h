#pragma once

#include "core/io/file_system.h"

namespace osmia::engine {

/// Of the bytes that recognizeContainer() needs.
inline constexpr size_t kSignatureSize = 16;

struct BinaryContainer {
  std::string_view storedAs;
  std::string_view description;  ///< As in "an ORC file".
};

/// By a file's first bytes and, where text could begin so too, by its last. Nothing for text.
std::optional<BinaryContainer> recognizeContainer(std::string_view start, const File& file);

}  // namespace osmia::engine
