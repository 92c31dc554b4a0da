#pragma once

#include "storage/metastore/records.h"

// The Metastore keeps names only in lower case, and lacks some of Spark's types. So Spark also puts the columns of its
// tables and views into their parameters, as JSON.

namespace osmia::engine::metastore {

struct SparkField {
  std::string name;
  std::string typeJson;
  bool isNullable = true;
  /// The values are JSON.
  Parameters metadata = {};

  /// For parseSchemaText().
  std::string typeText() const;
  /// Empty if the key is not there.
  std::string metadataText(const std::string& key) const;
  /// Empty text removes the key.
  void setMetadataText(const std::string& key, const std::string& text);
};

struct SparkSchema {
  std::vector<SparkField> fields;  ///< The partition columns come last.
  size_t partitionColumnCount = 0;
};

/// Nothing if the parameters hold none. Throws if it is damaged.
std::optional<SparkSchema> readSparkSchema(const Parameters& parameters);
void writeSparkSchema(const SparkSchema& schema, Parameters& parameters);

/// A list of texts as Spark keeps one: its length under one key, and each under a prefix and its number. Nothing if the
/// length is not there; throws if an entry is missing.
std::optional<Texts> readNumbered(const Parameters& parameters, const std::string& lengthKey,
                                  const std::string& prefix);
void writeNumbered(const Texts& texts, const std::string& lengthKey, const std::string& prefix, Parameters& parameters);

}  // namespace osmia::engine::metastore
