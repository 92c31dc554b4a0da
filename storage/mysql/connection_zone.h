#pragma once

#include "storage/mysql/mysql_connection.h"

namespace osmia::engine {

/// Returns the zone in which the clock readings on this connection are to be read and written, after setting the
/// server's session to the chosen zone if that is asked for. `local` is Osmia's session time zone.
TimeZone agreeOnZone(MysqlConnection& connection, const ConnectionZone& choice, const TimeZone& local);

}  // namespace osmia::engine
