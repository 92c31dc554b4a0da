#pragma once

#include "storage/formats/file_format.h"

// A Hive table has both a SerDe, which reads a row, and a container, which STORED AS names. Most pairs are implied by
// either half, and FormatSpec::name is that half. Where it is a SerDe that leaves the container open, such as JsonSerDe
// in a SequenceFile, the option `fileformat` has the container, as it does in Spark's USING hive.

namespace osmia::engine {

inline constexpr const char* kContainerOption = "fileformat";

/// Applies ROW FORMAT SERDE and STORED AS, either of which may be empty. A SerDe alone keeps the container.
void setHiveFormat(FormatSpec& spec, std::string_view serDe, std::string_view storedAs);

/// The name that STORED AS would give. For a SerDe with no stated container, `textfile`.
std::string containerOf(const FormatSpec& spec);

}  // namespace osmia::engine
