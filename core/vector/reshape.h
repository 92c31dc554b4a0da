#pragma once

#include "core/vector/vector.h"

// New vectors from the rows of existing ones. Strings and list elements are shared with the source, not copied,
// and constants and dictionaries stay what they are unless said otherwise.

namespace osmia::engine {

VectorPtr take(const VectorPtr& source, Rows rows);
Batch take(const Batch& batch, Rows rows);

/// Costs no copying.
VectorPtr slice(const VectorPtr& source, size_t begin, size_t count);
Batch slice(const Batch& batch, size_t begin, size_t count);

/// The same rows in a flat vector. Children keep their encodings.
VectorPtr flatten(const VectorPtr& source);

/// A vector of `size` rows with row i of `source` at rows[i], and NULL everywhere else.
VectorPtr scatter(const VectorPtr& source, Rows rows, size_t size);

/// One flat vector with the rows of all parts, one after another.
VectorPtr concatenate(const Type& type, std::span<const VectorPtr> parts);
Batch concatenate(const std::vector<Type>& types, std::span<const Batch> batches);

/// One field of a STRUCT vector; NULL where the struct is.
VectorPtr structField(const VectorPtr& source, size_t field);

/// The same values under another type with the same physical layout, such as a STRING as BINARY.
VectorPtr relabel(const VectorPtr& source, const Type& type);

/// A byte per row that is 1 where any of the vectors is NULL; an empty Buffer if none can be.
Buffer mergeNulls(std::span<const VectorPtr> vectors, size_t size);

/// The rows of 0 to size - 1 whose byte in `nulls` is 0.
Selection rowsNotNull(const Buffer& nulls, size_t size);

/// begin, begin + 1, ... for `count` rows.
Selection consecutiveRows(size_t begin, size_t count);

}  // namespace osmia::engine
