#include "storage/stores/s3/s3_upload.h"

#include <future>

#include "core/io/file_operations.h"

namespace osmia::engine {
namespace {

constexpr const char* kUploadMarkHeader = "x-amz-meta-osmia-upload";

class S3Upload final : public Upload {
 public:
  S3Upload(S3Client& client, std::string path, FreePartSlots& slots)
      : client_(client), path_(std::move(path)), slots_(slots) {}

  /// It doubles after every thousand parts, so that those allowed can hold the largest object.
  size_t partSize() const override { return client_.bucket().partSize << (parts_.size() / 1000); }

  void send(Buffer part) override {
    if (!multipart_) multipart_.emplace(client_, path_, client_.bucket().headersOfNewObject);
    collectTags(std::chrono::seconds(0));
    const size_t number = parts_.size() + 1;
    if (slots_.fetch_sub(1) > 0) {
      parts_.push_back(std::async(std::launch::async, [this, number, part = std::move(part)]() mutable {
        return sendInSlot(number, std::move(part));
      }));
    } else {
      // Sending it here holds the writer back, which bounds the memory.
      std::promise<std::string> sent;
      sent.set_value(sendInSlot(number, std::move(part)));
      parts_.push_back(sent.get_future());
    }
  }

  void complete(Buffer lastPart) override {
    if (!multipart_) {
      client_.call({.method = "PUT",
                    .key = s3KeyOf(path_),
                    .headers = client_.bucket().headersOfNewObject,
                    .body = lastPart.view()},
                   {"write", path_});
      return;
    }
    if (lastPart.size() > 0) send(std::move(lastPart));
    while (tags_.size() < parts_.size()) collectTags(std::chrono::seconds(1));
    multipart_->complete(tags_);
  }

 private:
  std::string sendInSlot(size_t number, Buffer part) {
    const std::unique_ptr<FreePartSlots, void (*)(FreePartSlots*)> slot(&slots_, [](FreePartSlots* free) { ++*free; });
    return multipart_->sendPart(number, part.view());
  }

  /// Of the first parts, as far as they have been sent. Throws the failure of one.
  void collectTags(std::chrono::seconds patience) {
    while (tags_.size() < parts_.size() && parts_[tags_.size()].wait_for(patience) == std::future_status::ready)
      tags_.push_back(parts_[tags_.size()].get());
  }

  S3Client& client_;
  const std::string path_;
  FreePartSlots& slots_;
  std::optional<MultipartUpload> multipart_;
  /// Destroying them waits for the parts, which must be done before the upload is aborted.
  std::vector<std::shared_future<std::string>> parts_;
  std::vector<std::string> tags_;
};

}  // namespace

std::string_view s3KeyOf(std::string_view path) {
  const size_t slash = path.find('/', path.find("://") + 3);
  return slash == std::string_view::npos ? std::string_view() : path.substr(slash + 1);
}

MultipartUpload::MultipartUpload(S3Client& client, std::string path, HttpHeaders headers)
    : client_(client), path_(std::move(path)), mark_(randomFileName()) {
  headers[kUploadMarkHeader] = mark_;
  const S3Response response = client_.call({.method = "POST",
                                            .key = s3KeyOf(path_),
                                            .query = {{"uploads", ""}},
                                            .headers = std::move(headers),
                                            .resultElement = "InitiateMultipartUploadResult"},
                                           action_);
  id_ = response.result().child_value("UploadId");
  if (id_.empty()) throw action_.error("the server gives the upload no id");
}

MultipartUpload::~MultipartUpload() {
  try {
    if (!isComplete_) client_.call({.method = "DELETE", .key = s3KeyOf(path_), .query = {{"uploadId", id_}}}, action_);
  } catch (const SqlError&) {
    // No listing of objects shows its parts. They stay until a lifecycle rule of the bucket removes them.
  }
}

S3Request MultipartUpload::partRequest(size_t number) const {
  return {.method = "PUT",
          .key = s3KeyOf(path_),
          .query = {{"partNumber", std::to_string(number)}, {"uploadId", id_}},
          .headers = client_.bucket().customerKeyHeaders};
}

std::string MultipartUpload::sendPart(size_t number, std::string_view bytes) {
  S3Request request = partRequest(number);
  request.body = bytes;
  return std::string(client_.call(request, action_).http.header("etag"));
}

std::string MultipartUpload::copyPart(size_t number, HttpHeaders source) {
  S3Request request = partRequest(number);
  request.headers.merge(source);
  request.resultElement = "CopyPartResult";
  return client_.call(request, action_).result().child_value("ETag");
}

void MultipartUpload::complete(const std::vector<std::string>& partTags) {
  pugi::xml_document document;
  pugi::xml_node parts = document.append_child("CompleteMultipartUpload");
  for (size_t i = 0; i < partTags.size(); ++i) {
    pugi::xml_node part = parts.append_child("Part");
    part.append_child("PartNumber").text() = i + 1;
    part.append_child("ETag").text() = partTags[i].c_str();
  }
  const std::string body = textOfXml(document);
  const HttpHeaders& keyHeaders = client_.bucket().customerKeyHeaders;
  const S3Response response = client_.call({.method = "POST",
                                            .key = s3KeyOf(path_),
                                            .query = {{"uploadId", id_}},
                                            .headers = keyHeaders,
                                            .body = body,
                                            .expectedStatuses = {404},
                                            .resultElement = "CompleteMultipartUploadResult"},
                                           action_);
  if (!response.http.isSuccess()) {
    // The upload is also unknown if an attempt whose answer was lost has completed it.
    const S3Response object = client_.call(
        {.method = "HEAD", .key = s3KeyOf(path_), .headers = keyHeaders, .expectedStatuses = {404}}, action_);
    if (object.http.header(kUploadMarkHeader) != mark_) throw action_.error("somebody has aborted its upload");
  }
  isComplete_ = true;
}

std::unique_ptr<Upload> beginS3Upload(S3Client& client, std::string path, FreePartSlots& slots) {
  return std::make_unique<S3Upload>(client, std::move(path), slots);
}

}  // namespace osmia::engine
