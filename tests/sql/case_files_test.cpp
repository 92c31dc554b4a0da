// Runs every .test file under tests/sql, each as one test. docs/testing.md has their format.

#include <gtest/gtest.h>
#include <regex.h>

#include <cmath>
#include <fstream>

#include "core/base/ascii.h"
#include "tests/support/sql_test.h"
#include "tests/support/test_context.h"

namespace osmia::testing {
namespace {

namespace fs = std::filesystem;

struct Record {
  int line = 0;
  std::string header;
  std::string sql;
  Lines rows;
};

std::vector<Record> readRecords(const std::string& path) {
  std::vector<Record> records;
  std::ifstream file(path);
  enum { kBetween, kSql, kRows } part = kBetween;
  std::string text;
  for (int line = 1; std::getline(file, text); ++line) {
    if (text.empty()) {
      part = kBetween;
    } else if (part == kBetween && text[0] != '#') {
      records.push_back({line, text});
      part = kSql;
    } else if (part == kSql && text == "----") {
      part = kRows;
    } else if (part == kSql) {
      records.back().sql += text + "\n";
    } else if (part == kRows) {
      records.back().rows.push_back(text == "(empty)" ? "" : text);
    }
  }
  return records;
}

std::string replaceAll(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// Equal text, except that numbers of 13 or more digits may differ by rounding.
bool isSameButForRounding(const std::string& expected, const std::string& actual) {
  const char* left = expected.c_str();
  const char* right = actual.c_str();
  while (*left != 0 && *right != 0) {
    if (std::isdigit(static_cast<unsigned char>(*left)) == 0 || std::isdigit(static_cast<unsigned char>(*right)) == 0) {
      if (*left++ != *right++) return false;
      continue;
    }
    char* leftEnd = nullptr;
    char* rightEnd = nullptr;
    const double wanted = std::strtod(left, &leftEnd);
    const double got = std::strtod(right, &rightEnd);
    const std::string_view wantedText(left, leftEnd);
    const std::string_view gotText(right, rightEnd);
    const bool isLongDouble =
        wantedText.find('.') != std::string::npos && std::max(wantedText.size(), gotText.size()) > 13;
    if (wantedText != gotText && !(isLongDouble && std::abs(wanted - got) <= 1e-12 * wanted)) return false;
    left = leftEnd;
    right = rightEnd;
  }
  return *left == *right;
}

bool holdsFloatingPoint(const Type& type) {
  return type.kind() == TypeKind::Float || type.kind() == TypeKind::Double ||
         std::ranges::any_of(type.fields(), holdsFloatingPoint, &Field::type);
}

/// Only FLOAT and DOUBLE values depend on the order of operations, so every other cell must be equal text.
bool isSameRow(const std::string& expected, const std::string& actual, const std::vector<Field>& columns) {
  const auto wanted = engine::splitText(expected, '\t');
  const auto got = engine::splitText(actual, '\t');
  // A tab or a line end within a value leaves no way to tell which column a cell is of.
  if (wanted.size() != columns.size() || got.size() != columns.size()) return expected == actual;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (wanted[i] == got[i]) continue;
    if (!holdsFloatingPoint(columns[i].type) || !isSameButForRounding(std::string(wanted[i]), std::string(got[i])))
      return false;
  }
  return true;
}

/// The quoted source line does not count.
bool messageMatches(const std::string& message, const std::string& pattern) {
  std::string own;
  std::istringstream lines(message);
  for (std::string line; std::getline(lines, line);) {
    const size_t mark = line.find_first_not_of(" 0123456789");
    if (mark == std::string::npos || line[mark] != '|') own += line + "\n";
  }
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) return false;
  const bool matches = regexec(&compiled, own.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return matches;
}

void check(Connection& connection, const Record& record, const std::string& sql) {
  const std::string errorHeader = "statement error";
  if (record.header.starts_with(errorHeader)) {
    const std::string message = errorOf(connection, sql);
    ASSERT_NE(message, "no error");
    EXPECT_TRUE(messageMatches(message, record.header.substr(std::min(record.header.size(), errorHeader.size() + 1))))
        << message;
    return;
  }
  Lines rows;
  std::vector<Field> columns;
  ASSERT_NO_THROW({
    Result result = connection.execute(sql);
    columns = result.columns();
    rows = linesOf(std::move(result));
  });
  if (record.header == "statement ok") return;
  const bool anyOrder = record.header.find("rowsort") != std::string::npos;
  const Lines expected = anyOrder ? sorted(record.rows) : record.rows;
  if (anyOrder) rows = sorted(rows);
  const auto isSame = [&](const std::string& wanted, const std::string& got) {
    return isSameRow(wanted, got, columns);
  };
  if (!std::ranges::equal(expected, rows, isSame)) {
    EXPECT_EQ(rows, expected);
  }
}

std::vector<std::string> caseFiles() {
  std::vector<std::string> paths;
  for (const auto& entry : fs::recursive_directory_iterator("tests/sql")) {
    if (entry.path().extension() == ".test") paths.push_back(entry.path());
  }
  return sorted(paths);
}

class CaseFile : public ::testing::TestWithParam<std::string> {
 protected:
  static void runWith(const std::string& settings) {
    const engine::ScratchFolder scratch;
    Connection connection = Database().connect();
    connection.execute(settings);
    const std::vector<Record> records = readRecords(GetParam());
    ASSERT_FALSE(records.empty());
    for (const Record& record : records) {
      if (!settings.empty() && record.sql.find("EXPLAIN") != std::string::npos) continue;
      SCOPED_TRACE(GetParam() + ":" + std::to_string(record.line) + "\n" + record.sql);
      check(connection, record,
            replaceAll(replaceAll(record.sql, "${DATA}", fs::absolute("tests/sql/data")), "${TMP}", scratch.path()));
    }
  }
};

TEST_P(CaseFile, Passes) { runWith(""); }

TEST_P(CaseFile, PassesOnThePlainPath) {
  runWith("SET osmia.optimizer.disable=all; SET osmia.simd=scalar; SET osmia.threads=1");
}

TEST(CaseRunner, LetsOnlyFloatingPointCellsDifferByRounding) {
  Connection connection = Database().connect();
  const std::vector<Field> columns = connection.execute("SELECT 1D, array(1D), 1BD, 'a'").columns();
  const auto isSame = [&](const std::string& row) {
    return isSameRow("0.33333333333333\t[0.33333333333333]\t0.33333333333333\t0.33333333333333", row, columns);
  };
  EXPECT_TRUE(isSame("0.33333333333334\t[0.33333333333334]\t0.33333333333333\t0.33333333333333"));
  EXPECT_FALSE(isSame("0.33333433333333\t[0.33333333333333]\t0.33333333333333\t0.33333333333333"));
  EXPECT_FALSE(isSame("0.33333333333333\t[0.33333333333333]\t0.33333333333334\t0.33333333333333"));
  EXPECT_FALSE(isSame("0.33333333333333\t[0.33333333333333]\t0.33333333333333\t0.33333333333334"));
}

INSTANTIATE_TEST_SUITE_P(Sql, CaseFile, ::testing::ValuesIn(caseFiles()), [](const auto& file) {
  return replaceAll(fs::path(file.param).lexically_relative("tests/sql").replace_extension(), "/", "_");
});

}  // namespace
}  // namespace osmia::testing
