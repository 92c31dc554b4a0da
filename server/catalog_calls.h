#pragma once

#include "server/session.h"

namespace osmia::server {

/// The numbers are the protocol's.
enum class OperationKind : uint8_t { Statement, TypeInfo, Catalogs, Schemas, Tables, TableTypes, Columns, Functions };

struct CatalogCall {
  OperationKind kind;
  Session::Work work;
};

/// What GetTables and its like ask for. Nothing for any other method.
std::optional<CatalogCall> catalogCallOf(const Call& call);

}  // namespace osmia::server
