#pragma once

#include <initializer_list>
#include <span>

#include "osmia/osmia.h"

// Loads many rows into a table:
//
//   osmia::Appender appender(connection, "clicks");
//   for (const Click& click : clicks) appender.append({click.user, click.area, click.price});
//   appender.commit();

namespace osmia {

namespace engine {
class AppendedRows;
}  // namespace engine

/// Gathers rows, in a few megabytes of memory and a scratch file, until commit(). It locks nothing before then, and
/// destroying it drops the rows that were not committed. It keeps its database open. For one thread at a time; making
/// it and commit() count as uses of the connection, but append() does not.
class OSMIA_API Appender {
 public:
  /// `table` is `name` or `database.name`, without quotes; no name is read as SQL. Each row has a value for each of
  /// `columns`, and other columns get their defaults. If it is empty: for all, partition columns last.
  Appender(Connection& connection, std::string_view table, const std::vector<std::string>& columns = {});
  Appender(Appender&&) noexcept;
  Appender& operator=(Appender&&) noexcept;
  ~Appender();

  /// Copies one row. Its values convert as in INSERT, in the time zone that the connection had when the appender was
  /// made. A row that is refused leaves the earlier ones as they are.
  void append(std::span<const Parameter> row);
  void append(std::initializer_list<Parameter> row) { append(std::span(row.begin(), row.size())); }

  /// Inserts the rows since the last commit as one statement, and returns their number. If it fails or is cancelled,
  /// the table is unchanged and the appender still has them.
  uint64_t commit();

 private:
  std::unique_ptr<engine::AppendedRows> rows_;
};

}  // namespace osmia
