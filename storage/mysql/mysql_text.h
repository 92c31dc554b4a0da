#pragma once

#include "core/time/time_zone.h"
#include "core/vector/vector.h"

// Names, values and types as a MySQL statement spells them. What these write means the same under every sql_mode,
// provided that the connection's character set is utf8mb4.

namespace osmia::engine {

std::string mysqlName(std::string_view name);
std::string mysqlString(std::string_view text);
std::string mysqlBytes(std::string_view bytes);

/// Throws for a value that MySQL does not have, such as NaN.
void appendMysqlValue(std::string& out, const Vector& values, size_t row, const TimeZone& zone);

/// The type that holds every value of the column. Throws if there is none.
std::string mysqlType(const Field& column);

}  // namespace osmia::engine
