#pragma once

#include "core/types/type_bytes.h"
#include "core/vector/compare.h"
#include "storage/native/segment.h"
#include "storage/native/segment_layout.h"

// Segment files with any contents and valid checksums, to get damage past the first line of defence.

namespace osmia::engine {

inline std::string forgeSegment(std::string_view chunks, std::string_view footer) {
  std::string file(segment_layout::kMagic);
  ByteWriter out(file);
  out.write(segment_layout::kFormatVersion);
  file.append(chunks).append(footer);
  out.write(uint64_t{footer.size()});
  out.write(hashBytes(footer));
  return file.append(segment_layout::kMagic);
}

/// A segment of one row group and one column, whose id is 0.
inline std::string forgeSegment(const Type& type, uint32_t rowCount, std::string_view chunk) {
  std::string footer;
  ByteWriter out(footer);
  out.writeVarint(1);
  out.writeVarint(0);
  writeType(out, type);
  out.writeVarint(1);
  out.write(rowCount);
  out.write(segment_layout::ChunkEntry{segment_layout::kHeaderSize + chunk.size(), hashBytes(chunk), 1});
  out.write<uint8_t>(0);
  return forgeSegment(chunk, footer);
}

/// Reads the bounds and values of the columns with ids below 4, and returns a hash of the values.
inline uint64_t readWholeSegment(const std::string& path) {
  MemoryBudget memory(MemoryBudget::kSmallestLimit);
  BlockCache cache(memory);
  const auto segment = Segment::open(FileSystem::local(), path, cache);
  uint64_t hash = 0;
  for (size_t group = 0; group < segment->rowGroupCount(); ++group) {
    for (uint32_t id = 0; id < 4; ++id) {
      if (!segment->typeOf(id)) continue;
      segment->bounds(group, id);
      const auto morsel = segment->read(group, {id});
      while (morsel->nextBatch() > 0) {
        const VectorPtr values = morsel->column(0);
        // A few bytes can stand for billions of equal elements, which would take minutes to hash.
        if (values->estimatedBytes() > MemoryBudget::kSmallestLimit) break;
        for (size_t row = 0; row < values->size(); ++row) hash = combineHashes(hash, hashRow(*values, row));
      }
    }
  }
  return hash;
}

}  // namespace osmia::engine
