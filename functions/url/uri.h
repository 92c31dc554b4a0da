#pragma once

#include <optional>
#include <string_view>

namespace osmia::engine {

/// The parts of a URI as they are written. Nothing is decoded or normalised.
struct Uri {
  using Part = std::optional<std::string_view>;

  Part scheme;
  Part authority;
  Part userInfo;
  Part host;  ///< Absent if the authority is not of the form of a host name or an address.
  Part path;  ///< Absent if the URI is opaque, as `mailto:a@b` is.
  Part file;  ///< The path and the query.
  Part query;
  Part fragment;
};

/// Reads a URI by the rules of java.net.URI, which follow RFC 2396. Nothing for a text that it rejects.
std::optional<Uri> parseUri(std::string_view text);

}  // namespace osmia::engine
