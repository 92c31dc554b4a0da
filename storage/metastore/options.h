#pragma once

#include <chrono>

#include "core/runtime/statement_context.h"

namespace osmia::engine::metastore {

/// Whether the settings name a Metastore.
bool isConfigured(const StatementContext& context);

struct Server {
  std::string uri;
  std::string host;
  std::string port;

  bool operator==(const Server&) const = default;
};

/// What the settings say about reaching the Metastore.
struct Options {
  /// Throws if one asks for what Osmia does not do, such as Kerberos.
  explicit Options(const StatementContext& context);

  /// They serve the same catalog, and are tried in order.
  std::vector<Server> servers;
  bool isFramed;
  /// Who owns what is created.
  std::string user;
  /// Whether the server is asked to act as that user.
  bool sendsUser;
  std::chrono::milliseconds timeout;
  std::chrono::milliseconds connectTimeout;
  /// How often all of the servers are tried.
  uint64_t connectRounds;
  std::chrono::milliseconds delayBetweenRounds;
  /// The most tables or partitions in one call.
  size_t batchSize;

  bool operator==(const Options&) const = default;
};

}  // namespace osmia::engine::metastore
