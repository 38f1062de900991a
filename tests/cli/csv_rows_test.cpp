#include <doctest/doctest.h>

#include <string>
#include <utility>
#include <vector>

#include "csv/rows.hpp"

namespace modelc::csv {
namespace {

/// Each row as its line, and then its fields in angle brackets.
std::string Read(const std::string& text, char separator = ',') {
  std::string rows;
  try {
    ForEachRowView(text, 1, separator, Quotes::kStrict, [&](const RowView& row) {
      rows += std::to_string(row.line);
      for (const std::string_view field : row.fields) rows.append("<").append(field).append(">");
    });
  } catch (const InputError& error) {
    rows += "!" + std::to_string(error.line);
  }
  return rows;
}

TEST_CASE("Rows keep their fields and lines, however they are quoted") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a, b ,\n\n \t\r\nc\rd", "1<a><b><>4<c>5<d>"},
      {"\" a,b \",\"\"\r\n\"\"\n", "1< a,b ><>2<>"},
      {"\"a\"\"b\", \"c\" ,d\ne", "1<a\"b><c><d>2<e>"},
      {"\"a\r\n\nb\",c\r\nd\r\n", "1<a\r\n\nb><c>4<d>"},
      {"a\n5\" nail\n", "1<a>!2"},
      {"a\n\"b\"c\n", "1<a>!2"},
      {"a\n\"b\nc\n", "1<a>!2"},
  };
  for (const auto& [text, rows] : cases) CHECK(Read(text) == rows);
  CHECK(Read("a\t\t b\n", '\t') == "1<a><><b>");
}

TEST_CASE("A separator is found at every offset, and never inside another character") {
  // The last bytes of these letters differ from a comma, a quotation mark and a line feed only in the top bit.
  for (std::string field = "\u00ac\u00a2\u00ca-#"; field.size() < 30; field.insert(0, "x")) {
    CHECK(Read(std::string(field).append(",-\n").append(field)) ==
          std::string("1<").append(field).append("><->2<").append(field).append(">"));
  }
}

}  // namespace
}  // namespace modelc::csv
