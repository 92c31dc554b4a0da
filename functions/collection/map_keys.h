#pragma once

#include "functions/collection/lists.h"

namespace osmia::engine {

enum class RepeatedKeys : uint8_t {
  Fail,      ///< As in Spark.
  LastWins,  ///< As in Hive: the key keeps its first place and takes its last value.
};

/// Calls a kernel that makes maps, then refuses NULL keys and deals with repeated ones: as the setting
/// `spark.sql.mapKeyDedupPolicy` says, or else as `byDefault`.
ExprPtr callMapMaker(const CallSite& site, const Type& type, NullHandling nulls,
                     std::function<VectorPtr(const Arguments&, const Type&)> makeMaps,
                     RepeatedKeys byDefault = RepeatedKeys::Fail);

}  // namespace osmia::engine
