#pragma once

#include "storage/stores/http/retries.h"
#include "storage/stores/http/url.h"

namespace osmia::engine {

/// What the settings say about one HDFS.
struct HdfsCluster {
  /// For a name service, the address of a NameNode that the settings name, or an empty authority, which stands for
  /// `fs.defaultFS`. Throws for any other, or if they ask for what Osmia does not do. It makes no request.
  static HdfsCluster describe(std::string_view authority, const StatementContext& context);
  /// The one spelling that all of a cluster's authorities become. It throws as describe() does for an unknown one.
  static std::string normalAuthority(std::string_view authority, const StatementContext& context);

  /// As `http://host:port`. One of them is active at a time.
  std::vector<std::string> nameNodeUrls;
  std::string user;
  HttpOptions http;
  RetryPolicy retry;
  /// Permissions, replication and block size.
  UrlQuery parametersOfNewFile;
  UrlQuery parametersOfNewFolder;
};

/// HADOOP_USER_NAME, or else the name of the process's user.
std::string hadoopUserName();

}  // namespace osmia::engine
