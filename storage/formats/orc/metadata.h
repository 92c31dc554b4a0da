#pragma once

#include <cstdint>
#include <string_view>

// The numbers that ORC's specification gives to things, above all to the fields of its messages.
//
// A file is the magic, its stripes, the statistics of all stripes, the footer, the postscript, and one byte with the
// postscript's size. A stripe is its index streams, its data streams and a footer that lists them. The columns of a
// file are the nodes of its type tree, numbered in preorder, and each has a few streams in each stripe. The row index
// tells where in those streams each row group begins.

namespace osmia::engine::orc {

/// In messages.
inline constexpr std::string_view kFormatName = "ORC";
inline constexpr std::string_view kMagic = "ORC";

enum class ColumnKind : uint8_t {
  Boolean,
  Byte,
  Short,
  Int,
  Long,
  Float,
  Double,
  String,
  Binary,
  Timestamp,  ///< The reading of a wall clock.
  List,
  Map,
  Struct,
  Union,
  Decimal,
  Date,
  Varchar,
  Char,
  TimestampInstant,
  Geometry,
  Geography,
};

enum class StreamKind : uint8_t {
  Present = 0,  ///< A bit for each row that is 0 for NULL. The other streams, and the children, leave such rows out.
  Data = 1,
  Length = 2,
  DictionaryData = 3,
  Secondary = 5,
  RowIndex = 6,
};

/// V2 stands for the second version of the run-length encoding of integers, which came with ORC 0.12.
enum class EncodingKind : uint8_t { Direct, Dictionary, DirectV2, DictionaryV2 };

enum class CalendarKind : uint8_t { Unknown, Hybrid, Gregorian };

/// Each step mends a fault of the Java library. Other libraries began at UtcTimestampBounds.
enum class WriterVersion : uint8_t {
  Original = 0,
  SoundBounds = 1,  ///< Before it, the maxima of stripes and files and the order of strings were wrong.
  UtcTimestampBounds = 6,
  SoundDecimalBounds = 7,
  Latest = 9,
};

namespace postscript_field {
inline constexpr uint32_t kFooterSize = 1, kCodec = 2, kBlockSize = 3, kVersion = 4, kStripeStatisticsSize = 5,
                          kWriterVersion = 6, kMagic = 8000;
}
namespace footer_field {
inline constexpr uint32_t kHeaderSize = 1, kContentSize = 2, kStripes = 3, kTypes = 4, kRowCount = 6, kStatistics = 7,
                          kRowsPerGroup = 8, kLibrary = 9, kEncryption = 10, kCalendar = 11, kSoftware = 12;
}
namespace stripe_field {
inline constexpr uint32_t kOffset = 1, kIndexSize = 2, kDataSize = 3, kFooterSize = 4, kRowCount = 5;
}
namespace type_field {
inline constexpr uint32_t kKind = 1, kChildren = 2, kNames = 3, kPrecision = 5, kScale = 6, kAttributes = 7;
}
namespace attribute_field {
inline constexpr uint32_t kKey = 1, kValue = 2;
}
namespace encryption_field {
inline constexpr uint32_t kVariants = 3, kRootOfVariant = 1;
}
namespace stripe_footer_field {
inline constexpr uint32_t kStreams = 1, kEncodings = 2, kTimeZone = 3;
}
namespace stream_field {
inline constexpr uint32_t kKind = 1, kColumn = 2, kSize = 3;
}
namespace encoding_field {
inline constexpr uint32_t kKind = 1, kDictionarySize = 2;
}
namespace index_field {
inline constexpr uint32_t kEntries = 1, kPositionsOfEntry = 1, kStatisticsOfEntry = 2;
}
namespace stripe_statistics_field {
inline constexpr uint32_t kStripes = 1, kColumnsOfStripe = 1;
}
namespace statistics_field {
inline constexpr uint32_t kValueCount = 1, kHasNull = 10;
/// One of these holds the rest.
inline constexpr uint32_t kIntegers = 2, kDoubles = 3, kStrings = 4, kBooleans = 5, kDecimals = 6, kDates = 7,
                          kBinaries = 8, kTimestamps = 9;
/// Within those.
inline constexpr uint32_t kLeast = 1, kGreatest = 2, kSum = 3, kTrueCount = 1, kBinarySum = 1, kBoundBelowStrings = 4,
                          kBoundAboveStrings = 5, kLeastWallClock = 3, kGreatestWallClock = 4;
}  // namespace statistics_field

}  // namespace osmia::engine::orc
