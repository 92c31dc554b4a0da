#include "functions/geo/region_file.h"

#include "core/io/compressed_stream.h"
#include "core/text/encoding.h"
#include "functions/geo/region_formats.h"

namespace osmia::engine {
namespace {

constexpr size_t kLargestText = size_t{2} << 30;

void checkTextSize(const std::string& path, uint64_t size) {
  if (size > kLargestText)
    throw SqlError(ErrorClass::LimitExceeded, "the boundary file `{}` holds more than the limit of 2 GB", path);
}

Buffer readUnpacked(const std::string& path, const StatementContext& context) {
  constexpr size_t kStep = size_t{1} << 20;
  constexpr size_t kUsualCompression = 5;
  const std::unique_ptr<File> file = context.files().open(path);
  checkTextSize(path, file->size());
  const StreamCodec codec = codecOfFile(path);
  const std::unique_ptr<ByteStream> stream = openStream(*file, codec);
  PodArray<char> text;
  text.reserve(file->size() * (codec.isNone() ? 1 : kUsualCompression) + kStep);
  while (true) {
    context.checkCancelled();
    text.reserve(text.size() + kStep);
    const size_t added = stream->read(text.end(), kStep);
    if (added == 0) return text.release();
    text.resize(text.size() + added);
    checkTextSize(path, text.size());
  }
}

/// As UTF-8 without a byte order mark.
Buffer readText(const std::string& path, const StatementContext& context) {
  const Buffer bytes = readUnpacked(path, context);
  const TextEncoding encoding = chooseEncoding(bytes.view(), "", path);
  if (!encoding.isUtf8()) return Buffer::copyOf(decodeScript(bytes.view(), "", path));
  if (const std::optional<size_t> invalid = findInvalidUtf8(bytes.view())) {
    throw SqlError("the boundary file `{}` is not UTF-8 at byte {}", path, *invalid + 1)
        .withHint("addrparser writes GBK on a Chinese Windows. Convert it with `iconv -f GB18030 -t UTF-8`.");
  }
  return bytes.slice(encoding.markSize, bytes.size() - encoding.markSize);
}

}  // namespace

std::vector<Region> readRegionFile(const std::string& path, const StatementContext& context) {
  const Buffer text = readText(path, context);
  std::vector<Region> regions;
  try {
    StreamedJson::read(text, [&](StreamedJson& root) {
      regions = root.kind() == StreamedJson::Kind::Array ? readAddrparser(root, context) : readGeoJson(root, context);
    });
  } catch (const SqlError& error) {
    throw SqlError(ErrorClass::FailedReadFile, "cannot read the boundary file `{}`: {}", path, error.what())
        .withHint("Download it again, or see docs/geocoding.md for the two formats that are read.");
  }
  return regions;
}

}  // namespace osmia::engine
