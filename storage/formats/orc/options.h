#pragma once

#include "storage/formats/file_format.h"
#include "storage/formats/orc/runs.h"
#include "storage/formats/orc/stream.h"

// What a table's options and the session's settings ask of ORC. core/settings/orc.inc lists their keys, and has refused
// the values that are not honoured.

namespace osmia::engine::orc {

struct ReadOptions {
  ReadOptions(const FormatSpec& spec, const StatementContext& context);

  bool mergesSchemas;
  /// Whether columns go by position even in a file that has names for them.
  bool forcesPositions;
  /// Where they go by position: for how many levels of nesting, of which the table's columns are the first.
  size_t positionalLevels;
  /// For a file that does not name its calendar; nothing unless the user has chosen.
  std::optional<bool> assumesGregorian;
  TimeZone sessionZone;
};

struct NamedCodec {
  std::string_view name;
  Codec codec;
  /// In the postscript.
  uint8_t number;
  std::string_view fileEnding;
};

/// Throws if it is not known.
const NamedCodec& codecNumbered(uint64_t number);

/// In lower case, and not yet checked: a table that is only read may name any codec.
std::string codecNameOf(const FormatSpec& spec, const StatementContext& context);
/// Throws if it is not known.
const NamedCodec& codecCalled(std::string_view name);

struct WriteOptions {
  /// Throws if an option asks for files that cannot be written.
  WriteOptions(const FormatSpec& spec, const StatementContext& context);

  uint8_t codecNumber;
  Compression compression;
  RunVersion runVersion;
  /// 0 for a file without a row index.
  size_t rowsPerGroup;
  /// Strings get a dictionary if at most this fraction of them is distinct.
  double dictionaryThreshold;
  bool isHybrid;
};

}  // namespace osmia::engine::orc
