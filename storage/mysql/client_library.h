#pragma once

#include <mariadb/mysql.h>

namespace osmia::engine {

/// MariaDB's client library. It brings OpenSSL with it, which would cost every start of the program milliseconds, so
/// it is loaded on first use.
class ClientLibrary {
  static void* find(const char* symbol);

 public:
  /// Throws if the library is not installed.
  static const ClientLibrary& get();

#define OSMIA_CLIENT_FUNCTION(member, symbol) \
  decltype(&::symbol) member = reinterpret_cast<decltype(&::symbol)>(find(#symbol))

  OSMIA_CLIENT_FUNCTION(startLibrary, mysql_server_init);
  OSMIA_CLIENT_FUNCTION(create, mysql_init);
  OSMIA_CLIENT_FUNCTION(close, mysql_close);
  OSMIA_CLIENT_FUNCTION(setOption, mysql_options);
  OSMIA_CLIENT_FUNCTION(socket, mysql_get_socket);
  OSMIA_CLIENT_FUNCTION(cipher, mysql_get_ssl_cipher);
  OSMIA_CLIENT_FUNCTION(errorNumber, mysql_errno);
  OSMIA_CLIENT_FUNCTION(errorText, mysql_error);
  OSMIA_CLIENT_FUNCTION(startConnect, mysql_real_connect_start);
  OSMIA_CLIENT_FUNCTION(resumeConnect, mysql_real_connect_cont);
  OSMIA_CLIENT_FUNCTION(startQuery, mysql_real_query_start);
  OSMIA_CLIENT_FUNCTION(resumeQuery, mysql_real_query_cont);
  OSMIA_CLIENT_FUNCTION(startFetch, mysql_fetch_row_start);
  OSMIA_CLIENT_FUNCTION(resumeFetch, mysql_fetch_row_cont);
  OSMIA_CLIENT_FUNCTION(streamResult, mysql_use_result);
  OSMIA_CLIENT_FUNCTION(freeResult, mysql_free_result);
  OSMIA_CLIENT_FUNCTION(fieldCount, mysql_num_fields);
  OSMIA_CLIENT_FUNCTION(fields, mysql_fetch_fields);
  OSMIA_CLIENT_FUNCTION(lengths, mysql_fetch_lengths);

#undef OSMIA_CLIENT_FUNCTION

  /// Throws if the library does not know the option.
  void set(MYSQL* session, mysql_option option, const void* value) const;
};

}  // namespace osmia::engine
