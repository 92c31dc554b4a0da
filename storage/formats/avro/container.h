#pragma once

#include <map>

#include "core/io/compression.h"
#include "storage/formats/synced_input.h"

// An object container file: a header with the schema and the codec, then blocks of rows. The header and every block end
// with the file's sync marker.

namespace osmia::engine::avro {

using Metadata = std::map<std::string, std::string, std::less<>>;

inline constexpr const char* kSchemaKey = "avro.schema";
inline constexpr const char* kCodecKey = "avro.codec";

/// Both stored and plain. Writers aim for 64 KB, but a block holds at least one row.
inline constexpr size_t kLargestBlock = size_t{1} << 30;

struct BlockCodec {
  /// As a header has it.
  std::string_view name;
  Codec codec;
};

/// By the name in a header, or Spark's or Osmia's for the same. Throws for any other.
const BlockCodec& blockCodecNamed(std::string_view name);

struct Header {
  Metadata metadata;
  std::string syncMarker;
  /// With the marker.
  uint64_t size = 0;

  const BlockCodec& codec() const;
};

// The errors of these two do not name the file.

Header readHeader(const File& file);

struct Block {
  uint64_t rowCount = 0;
  Buffer rows;
};

/// Reads a block up to its marker, which it checks but does not take.
Block readBlock(SyncedInput& input, const Header& header);

/// With a new marker.
Header makeHeader(Metadata metadata);
std::string encodeHeader(const Header& header);
void appendBlock(std::string& out, size_t rowCount, std::string_view rows, const Header& header);

}  // namespace osmia::engine::avro
