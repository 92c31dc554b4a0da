#include "storage/formats/orc/orc_format.h"

#include <numeric>

#include "storage/formats/orc/bounds.h"
#include "storage/formats/orc/orc_scan.h"
#include "storage/formats/orc/orc_writer.h"

namespace osmia::engine::orc {
namespace {

class OrcFormat final : public FileFormat {
 public:
  OrcFormat(const FormatSpec& spec, const StatementContext& context)
      : spec_(spec), readOptions_(spec, context), codecName_(codecNameOf(spec, context)) {}

  Schema inferSchema(const std::vector<FileInfo>& files, const StatementContext& context) const override {
    const auto columnsOf = [&](const FileInfo& info) {
      const auto file = OrcFile::open(context.files(), info, readOptions_);
      return namingFile(kFormatName, info.path, [&] { return Schema(file->schema.root.type().fields()); });
    };
    return inferFromFooters(kFormatName, files, readOptions_.mergesSchemas, columnsOf, context);
  }

  std::optional<FileEstimate> estimate(const FileInfo& info, const Schema& schema,
                                       const StatementContext& context) const override {
    try {
      const auto file = OrcFile::open(context.files(), info, readOptions_);
      ScanRequest everything{.columns = std::vector<size_t>(schema.size())};
      std::iota(everything.columns.begin(), everything.columns.end(), 0);
      FileEstimate result{.rows = static_cast<double>(file->rowCount)};
      for (const ColumnPlan& plan : planColumns(*file, file->schema.root, schema, everything))
        result.columns.push_back(estimateFromBounds(plan.type, std::array{boundsInFile(*file, plan)}));
      return result;
    } catch (const SqlError&) {
      return std::nullopt;  // The scan reports it, if the query reads what is at fault.
    }
  }

  std::unique_ptr<MorselSource> read(std::vector<FileInfo> files, const Schema& schema, const ScanRequest& request,
                                     const StatementContext& context) const override {
    const auto open = [schema, request, options = readOptions_, &context](const FileInfo& info) {
      const auto file = OrcFile::open(context.files(), info, options);
      return openForScan(file, planColumns(*file, file->schema.root, schema, request), request.filter, context);
    };
    return scanSplits(std::move(files), open, context);
  }

  std::unique_ptr<RowWriter> write(File& file, const Schema& schema, const StatementContext& context) const override {
    return makeWriter(file, schema, WriteOptions(spec_, context));
  }

  bool hasOwnTypes() const override { return true; }
  bool matchesColumnsByName() const override { return !readOptions_.forcesPositions; }

  std::string extension() const override { return std::string(codecCalled(codecName_).fileEnding); }

 private:
  FormatSpec spec_;
  ReadOptions readOptions_;
  std::string codecName_;
};

}  // namespace
}  // namespace osmia::engine::orc

namespace osmia::engine {

std::unique_ptr<FileFormat> makeOrcFormat(const FormatSpec& spec, const StatementContext& context) {
  return std::make_unique<orc::OrcFormat>(spec, context);
}

}  // namespace osmia::engine
