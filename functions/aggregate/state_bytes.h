#pragma once

#include <vector>

#include "core/base/bytes.h"

// For the save and load of a plain aggregate whose state is a list of plain data.

namespace osmia::engine {

template <typename T>
void writeList(ByteWriter& out, const std::vector<T>& items) {
  out.writeString({reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)});
}

template <typename T>
void readList(ByteReader& in, std::vector<T>& items) {
  const std::string_view bytes = in.readString();
  items.resize(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(items.data()), bytes.size());
}

}  // namespace osmia::engine
