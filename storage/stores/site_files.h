#pragma once

#include "core/io/file_system.h"
#include "core/runtime/statement_context.h"

// Hadoop's and Hive's configuration files.

namespace osmia::engine {

/// The properties of the `*-site.xml` files in a list of local folders, with `,` or `:` between them. As on a class
/// path, a file hides those of its name in later folders. Hive's file has the last word, but for `final` properties.
Settings readSiteFiles(std::string_view folders, FileSystem& files);

/// Replaces `${key}`, `${env.NAME}`, `${env.NAME:-default}`, `${user.name}` and `${user.home}` in a property's value.
/// What is not set stays as it is written.
std::string expandSiteReferences(std::string value, const Settings& settings);

}  // namespace osmia::engine
