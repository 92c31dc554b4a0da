#pragma once

#include "storage/metastore/tables.h"

namespace osmia::engine::metastore {

/// What is wrong with a record makes the view unreadable, and is no error.
View viewOf(const TableRecord& record, const Access& access);

/// Makes a record, new or old, that of `view`, in the form that Spark gives its own.
void writeView(const View& view, TableRecord& record, const Access& access);

}  // namespace osmia::engine::metastore
