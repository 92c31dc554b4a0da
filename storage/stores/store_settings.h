#pragma once

#include <chrono>

#include "core/runtime/statement_context.h"
#include "core/settings/known_settings.h"

namespace osmia::engine {

/// Empty if it is not set.
std::string environmentVariable(const char* name);

/// Reads settings as Hadoop does: without the spaces around them, and an empty one as if it were not set. A value that
/// makes no sense is an error that names its key.
class StoreSettings {
 public:
  /// With a bucket, `fs.s3a.bucket.BUCKET.x` stands in for `fs.s3a.x`.
  explicit StoreSettings(const StatementContext& context, std::string_view bucket = {})
      : context_(context), bucket_(bucket) {}

  std::string text(std::string_view key) const;
  /// For a setting with a new and an old name. A bucket's own value under either wins.
  std::string text(std::string_view key, std::string_view oldKey) const;
  /// The entries between commas.
  std::vector<std::string> list(std::string_view key) const;
  bool flag(std::string_view key, bool byDefault) const;
  /// With `k`, `m`, `g` or `t` for a power of 1,024.
  uint64_t number(std::string_view key, uint64_t byDefault) const;
  /// With `ms`, `s`, `m`, `h` or `d`; else in milliseconds.
  std::chrono::milliseconds duration(std::string_view key, std::chrono::milliseconds byDefault) const;

  /// Throws if one of the table's settings for this place asks for what Osmia does not do.
  void checkAllHonoured(SettingPlace place) const;

 private:
  std::optional<std::string> bucketsOwn(std::string_view key) const;

  const StatementContext& context_;
  std::string bucket_;
};

}  // namespace osmia::engine
