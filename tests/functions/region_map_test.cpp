#include "functions/geo/region_map.h"

#include <gtest/gtest.h>

#include "core/io/compression.h"
#include "functions/registry/function_registry.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

// All places here are invented.
const std::string kAddrparser = R"([
{"code":100000,"parentCode":0,"name":"country","level":0,"polyline":"-9,-9;9,-9;9,9;-9,9"},
{"polyline":"0,0;8,0;8,8;0,8","name":"甲省","level":1,"code":910000,"parentCode":100000,"center":"1,1"},
{"code":910100,"parentCode":910000,"name":"乙市","level":2,"polyline":"0,0;4,0;4,4;0,4;0,0"},
{"code":910102,"parentCode":910100,"name":"later","level":3,"polyline":"0,0;3,0;3,1;0,1"},
{"code":910101,"parentCode":910100,"name":"丙区","level":3,"polyline":"0,0;2,0;2,2;0,2|1,1.2;1.8,1.2;1.8,1.8;1,1.8"},
{"code":910100,"parentCode":910100,"name":"street","level":4,"polyline":"0,0;4,0;4,4;0,4"}])";

std::string feature(std::string_view properties, std::string_view rings) {
  return fmt::format(R"({{"geometry":{{"coordinates":[{}],"type":"Polygon"}},"properties":{{{}}}}})", rings,
                     properties);
}

std::string collection(const std::string& features) {
  return R"({"type":"FeatureCollection","features":[)" + features + "]}";
}

const std::string kGeoJson =
    collection(feature(R"("adcode":910000,"name":"甲省","level":"province","parent":{"adcode":null})",
                       "[[0,0],[8,0],[8,8],[0,8],[0,0]]") +
               "," +
               feature(R"("adcode":"910100","name":"\u4e59市","level":"city","parent":"{ \"adcode\": 910000 }")",
                       "[[0,0,50],[4,0,50],[4,4,50],[0,4,50]]") +
               "," +
               feature(R"("adcode":910102,"name":"later","level":"district","acroutes":[910000,910100])",  //
                       "[[0,0],[3,0],[3,1],[0,1]]") +
               "," +
               feature(R"("adcode":910101.0,"name":"丙区","level":"district","parent":{"adcode":910100})",
                       "[[0,0],[2,0],[2,2],[0,2]],[[1,1.2],[1.8,1.2],[1.8,1.8],[1,1.8]]") +
               "," + feature(R"("adcode":"100000_JD","name":"")", "[[-9,-9],[9,-9],[9,9],[-9,9]]") +
               R"(,{"properties":null,"geometry":{"type":"LineString","coordinates":[[-9,-9],[9,-9],[0,9]]}})");

class RegionMapTest : public testing::Test {
 protected:
  /// The six fields, with `-` for a NULL.
  std::string addressAt(const std::string& path, double longitude, double latitude) {
    const auto map = RegionMap::open(path, context_.statement);
    uint32_t row = 0;
    map->locate(&longitude, &latitude, 1, &row);
    if (map->addresses()->isNull(row)) return "nowhere";
    std::string address;
    for (const VectorPtr& field : map->addresses()->children()) {
      address += address.empty() ? "" : " ";
      address += field->isNull(row) ? "-" : field->at<StringRef>(row).view();
    }
    return address;
  }

  void expectTheMap(const std::string& path) {
    SCOPED_TRACE(path);
    EXPECT_EQ(addressAt(path, 0.5, 0.5), "甲省 910000 乙市 910100 丙区 910101");
    EXPECT_EQ(addressAt(path, 2.5, 0.5), "甲省 910000 乙市 910100 later 910102");
    EXPECT_EQ(addressAt(path, 1.5, 1.5), "甲省 910000 乙市 910100 - -");
    EXPECT_EQ(addressAt(path, 6, 6), "甲省 910000 - - - -");
    EXPECT_EQ(addressAt(path, -1, -1), "nowhere");
  }

  /// Empty if the map opens.
  std::string errorOf(const std::string& path) {
    try {
      RegionMap::open(path, context_.statement);
      return "";
    } catch (const SqlError& error) {
      return error.what();
    }
  }

  void expectError(std::string_view contents, std::string_view expected) {
    const std::string path = folder_.write("damaged.json", contents);
    const std::string error = errorOf(path);
    EXPECT_TRUE(error.find(expected) != std::string::npos && error.find(path) != std::string::npos)
        << contents << "\ngave: " << error;
  }

  TestContext context_;
  ScratchFolder folder_;
};

TEST_F(RegionMapTest, ReadsBothFormatsHoweverTheyAreSaved) {
  for (const auto& [name, text] : {std::pair("a.json", kAddrparser), std::pair("b.geojson", kGeoJson)}) {
    expectTheMap(folder_.write(name, text));
    expectTheMap(folder_.write(fmt::format("{}.gz", name), compressBlock(Codec::Gzip, text).view()));
    expectTheMap(folder_.write(fmt::format("marked-{}", name), "\xEF\xBB\xBF" + text + "\r\n"));
  }
}

TEST_F(RegionMapTest, ReadsUtf16WithAByteOrderMark) {
  std::string bytes = "\xFF\xFE";
  for (const char c : std::string_view(R"([{"code":1,"name":"A","level":1,"polyline":"0,0;2,0;0,2"}])"))
    bytes += {c, 0};
  EXPECT_EQ(addressAt(folder_.write("wide.json", bytes), 0.5, 0.5), "A 1 - - - -");
}

TEST_F(RegionMapTest, TakesTheMostDetailedOutlineInAFolder) {
  const std::string city = R"("adcode":910100,"name":"B","level":"city")";
  folder_.write("1_full.json", collection(feature(city + R"(,"parent":{"adcode":910000})", "[[0,0],[9,0],[0,9]]")));
  folder_.write("cities/2.geojson", feature(city, "[[0,0],[2,0],[2,2],[0,2]]"));
  folder_.write("3.json",
                collection(R"({"properties":{"adcode":910000,"name":"A","level":"province"},"geometry":null})"));
  folder_.write("package.json", R"({"name":"maps"})");
  folder_.write("README.md", "Not a map.");
  folder_.write("._3.json", "Not a map.");
  EXPECT_EQ(addressAt(folder_.path(), 1, 1), "A 910000 B 910100 - -");
  EXPECT_EQ(addressAt(folder_.path(), 3, 1), "nowhere");
}

TEST_F(RegionMapTest, KeepsAllPartsOfARegionWithinOneFile) {
  const std::string province = R"("adcode":1,"name":"A","level":"province")";
  const std::string path = folder_.write("islands.json", collection(feature(province, "[[0,0],[2,0],[2,2],[0,2]]") +
                                                                    "," + feature(province, "[[5,0],[9,0],[5,4]]")));
  EXPECT_EQ(addressAt(path, 1, 1), "A 1 - - - -");
  EXPECT_EQ(addressAt(path, 6, 1), "A 1 - - - -");
}

TEST_F(RegionMapTest, LoadsOnceAndAgainAfterAChange) {
  const std::string path = folder_.write("map.json", R"([{"code":1,"name":"A","level":1,"polyline":"0,0;4,0;0,4"}])");
  EXPECT_EQ(RegionMap::open(path, context_.statement), RegionMap::open(path, TestContext().statement));
  const auto firstWritten = std::filesystem::last_write_time(path);
  folder_.write("map.json", R"([{"code":1,"name":"B","level":1,"polyline":"0,0;4,0;0,4"}])");
  std::filesystem::last_write_time(path, firstWritten + std::chrono::seconds(1));
  EXPECT_EQ(addressAt(path, 1, 1), "B 1 - - - -");
}

TEST_F(RegionMapTest, ACancelledLoadLeavesNothingBehind) {
  const std::string path = folder_.write("map.json", kAddrparser);
  TestContext cancelled;
  cancelled.statement.cancel();
  EXPECT_THROW(RegionMap::open(path, cancelled.statement), Cancelled);
  expectTheMap(path);
}

TEST_F(RegionMapTest, NamesTheCauseAndPlaceOfDamage) {
  expectError("", "no JSON");
  expectError("<Error>NoSuchKey</Error>", "no JSON");
  expectError("[]", "no outline");
  expectError(R"({"type":"Topology"})", "no outline");
  expectError(kAddrparser + kAddrparser, "text follows");
  expectError("[{\"name\":\"\xBC\xD7\xCA\xA1\"}]", "not UTF-8 at byte 11");
  expectError("[\n\n7]", "record 1: expected an object (near line 3");
  expectError(R"([{"name":"A","level":1}])", "record 1: `code` is missing");
  expectError(R"([{"code":"x","name":"A","level":1}])", "must be digits");
  expectError(R"([{"code":1,"name":"A","level":7}])", "`level` must be");
  expectError(R"([{"code":1,"name":"A","level":1,"polyline":"0,0;1,x"}])", "record 1: `1,x` in its polyline");
  expectError(R"([{"code":1,"name":"A","level":1,"polyline":"0,0;1,nan"}])", "not a longitude and a latitude");
  const std::string province = R"("adcode":1,"name":"A","level":"province")";
  expectError(collection(feature(R"("NAME_1":"A")", "")), "feature 1: `adcode` is missing");
  expectError(collection(feature(province, "[[30,120]]")), "30,120 is not a longitude and a latitude");
  expectError(collection(feature(province, "[[30]]")), "no latitude");
  expectError(collection(feature(province, R"(["@@packed"])")), "expected a number");
  expectError(collection(feature(province, std::string(9999, '[') + std::string(9999, ']'))), "nested too deeply");
}

TEST_F(RegionMapTest, RefusesAFileCutShortAnywhere) {
  const std::string packed(compressBlock(Codec::Gzip, kGeoJson).view());
  for (const auto& [name, bytes] : {std::pair("a.json", kAddrparser), {"b.json", kGeoJson}, {"c.json.gz", packed}}) {
    for (size_t size = 0; size < bytes.size(); ++size) {
      ASSERT_NE(errorOf(folder_.write(name, bytes.substr(0, size))).find(name), std::string::npos) << name << size;
    }
  }
}

TEST_F(RegionMapTest, RefusesAMissingFileAndAnEmptyFolder) {
  EXPECT_NE(errorOf(folder_.path() + "/none.json").find("does not exist"), std::string::npos);
  EXPECT_NE(errorOf(folder_.path()).find("no .json or .geojson file"), std::string::npos);
}

TEST_F(RegionMapTest, WarnsOnceOfSwappedArguments) {
  const TestContext context(Settings{{"osmia.regions.path", folder_.write("map.json", kAddrparser)}});
  const auto lookUp = [&](double longitude, double latitude) {
    const Exprs point{Expr::literal(Value::floating(longitude)), Expr::literal(Value::floating(latitude))};
    return *bindCall("ltt_lgt", point, context.statement)->value();
  };
  EXPECT_FALSE(lookUp(1, 1).isNull());
  EXPECT_TRUE(lookUp(1, NAN).isNull());
  EXPECT_TRUE(context.statement.warnings().empty());
  EXPECT_TRUE(lookUp(30, 120).isNull());
  EXPECT_TRUE(lookUp(31, 121).isNull());
  ASSERT_EQ(context.statement.warnings().size(), 1U);
  EXPECT_NE(context.statement.warnings()[0].find("swapped"), std::string::npos);
}

}  // namespace
}  // namespace osmia::engine
