#pragma once

#include "storage/stores/remote_store.h"
#include "storage/stores/s3/s3_client.h"

namespace osmia::engine {

/// The key of `s3://bucket/key`. The root's is empty.
std::string_view s3KeyOf(std::string_view path);

/// An object that is put together from numbered parts. It is aborted if it is destroyed before complete().
class MultipartUpload {
 public:
  static constexpr size_t kMostParts = 10000;

  MultipartUpload(S3Client& client, std::string path, HttpHeaders headers);
  MultipartUpload(const MultipartUpload&) = delete;
  MultipartUpload& operator=(const MultipartUpload&) = delete;
  ~MultipartUpload();

  /// Parts count from 1. Several threads may send some at once. Both return the part's ETag.
  std::string sendPart(size_t number, std::string_view bytes);
  std::string copyPart(size_t number, HttpHeaders source);

  void complete(const std::vector<std::string>& partTags);

 private:
  S3Request partRequest(size_t number) const;

  S3Client& client_;
  const std::string path_;
  const StoreAction action_{"write", path_};
  /// Stored with the object, to tell whether it is the result of this upload.
  const std::string mark_;
  std::string id_;
  bool isComplete_ = false;
};

/// How many more parts the files of a statement may have under way. Each holds memory and a thread.
using FreePartSlots = std::atomic<int>;

/// One PUT for a file that is smaller than a part, else a multipart upload.
std::unique_ptr<Upload> beginS3Upload(S3Client& client, std::string path, FreePartSlots& slots);

}  // namespace osmia::engine
