#pragma once

#include "core/json/json_parser.h"
#include "storage/stores/hdfs/hdfs_cluster.h"

namespace osmia::engine {

struct WebHdfsRequest {
  /// What is sent is for a DataNode, and the URL is set by the client.
  HttpRequest http;
  std::string_view operation = {};
  UrlQuery parameters = {};
  /// The Java exceptions, by their simple names, that are answers and not errors.
  std::vector<std::string_view> expectedExceptions = {};
  bool mayBeRepeated = true;
  /// Another name for the action's path within the cluster.
  std::string alias = {};
};

struct WebHdfsResponse {
  HttpResponse http;
  /// The simple name of the Java exception, and the first line of its message. Empty for a success.
  std::string exception = {};
  std::string message = {};
};

/// Sends requests to whichever NameNode is active, follows it to DataNodes, and retries. For any number of threads.
class WebHdfsClient {
 public:
  WebHdfsClient(HdfsCluster cluster, const StatementContext& context);

  /// For a fault that only the caller can see.
  Retries retries(const StoreAction& action) { return {channel_, action}; }

  /// A request about the action's path that the NameNode answers itself.
  WebHdfsResponse askNameNode(const WebHdfsRequest& request, const StoreAction& action);
  /// One that moves a file's bytes, for which it redirects to a DataNode. A streamed body is sent only once.
  WebHdfsResponse askDataNode(const WebHdfsRequest& request, const StoreAction& action);

  /// `/.reserved/.inodes/ID`, which names a file or folder by its id. Nothing if it is missing.
  std::optional<std::string> inodePathOf(const StoreAction& action);
  /// Has a DataNode create the action's path, whose last name holds no `%`. `request` gives the body.
  void create(WebHdfsRequest request, bool overwrites, const StoreAction& action);
  void createFolders(const std::string& path);

 private:
  WebHdfsResponse askActiveNameNode(const WebHdfsRequest& request, const StoreAction& action, Retries& retries);
  WebHdfsResponse send(const HttpRequest& request, const StoreAction& action);
  std::string dataNodeUrlIn(const WebHdfsResponse& redirect, const StoreAction& action) const;

  const HdfsCluster cluster_;
  HttpChannel channel_;
  /// The NameNode that has answered last.
  std::atomic<size_t> active_ = 0;
};

/// The DataNodes of Hadoop 2.7 decode a path twice, and later ones once, so no spelling of a `%` suits them all. Such a
/// path is given to them by its inode.
inline bool mayConfuseDataNode(std::string_view path) { return path.find('%') != std::string_view::npos; }

/// The path within the cluster: `/a` of `hdfs://cluster/a`.
std::string_view hdfsPathOf(std::string_view path);

/// Null if `object` is null, or no object with that key.
const JsonNode* jsonMember(const JsonNode* object, std::string_view key);
/// A string's characters, or any other value as it is written. Empty for null.
std::string jsonMemberText(const JsonNode* object, std::string_view key);

}  // namespace osmia::engine
