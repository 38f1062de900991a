#include "cli/model_data.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scratch.hpp"

namespace modelc::cli {
namespace {

using csoft::Input;
using csoft::Parameter;
using Element = Parameter::Element;
using Files = std::vector<std::pair<std::string, std::string>>;
using Ints = std::vector<int>;
using Parameters = std::vector<Parameter>;
using Reals = std::vector<double>;
using Texts = std::vector<std::string>;

Parameter Array(const char* name, Element element, Ints extents = {-1}) {
  return {.name = name, .type = "T", .element = element, .extents = std::move(extents)};
}
Parameter Real(const char* name, Ints extents = {-1}) { return Array(name, Element::kReal, std::move(extents)); }
Parameter Int(const char* name, Ints extents = {-1}) { return Array(name, Element::kInt, std::move(extents)); }
Parameter Optional(Parameter parameter) {
  parameter.optional = true;
  return parameter;
}

struct Binding {
  csoft::Inputs inputs;
  std::string said;  ///< The warnings, and then any error.
};

Binding Bind(const Parameters& parameters, const Files& files, const DataOptions& options = {}) {
  const testing::Scratch scratch;
  Texts paths;
  for (const auto& [name, text] : files) paths.push_back(scratch.Write(name, text));
  const int saved = dup(STDERR_FILENO);
  const int log = open(scratch.Write("log", "").c_str(), O_WRONLY);
  dup2(log, STDERR_FILENO);
  Binding binding;
  try {
    binding.inputs = BindData(parameters, paths, options);
  } catch (const Error& error) {
    binding.said = error.what();
  }
  dup2(saved, STDERR_FILENO);
  close(saved);
  close(log);
  binding.said.insert(0, *detail::ReadFile(scratch / "log"));
  const std::string folder = scratch / "";
  for (std::size_t at = 0; (at = binding.said.find(folder)) != std::string::npos;)
    binding.said.erase(at, folder.size());
  return binding;
}

Binding BindCsv(const Parameters& parameters, const std::string& text, const DataOptions& options = {}) {
  return Bind(parameters, {{"a.csv", text}}, options);
}

template <typename T>
void CheckInput(const Binding& binding, const std::string& name, const T& value) {
  INFO(name, " ", binding.said);
  REQUIRE(binding.inputs.contains(name));
  const Input& input = binding.inputs.at(name);
  const Input expected(value);
  CHECK(input.lengths == expected.lengths);
  CHECK(input.bools == expected.bools);
  CHECK(input.ints == expected.ints);
  CHECK(input.reals == expected.reals);
  CHECK(input.texts == expected.texts);
  CHECK(input.present == expected.present);
}

void CheckSaid(const Binding& binding, const std::string& start) {
  CHECK(binding.said.substr(0, start.size()) == start);
}

Texts CategoriesOf(const Binding& binding, const std::string& name) { return *binding.inputs.at(name).categories; }

TEST_CASE("A number that overflows keeps its sign") {
  CheckInput(BindCsv({Real("x")}, "x\n-1e999\n1e999\n-1e-999\n"), "x", Reals{-HUGE_VAL, HUGE_VAL, 0});
}

TEST_CASE("A table is read the same however it was saved") {
  const Parameters parameters = {Int("home_team"), Real("lead"), Array("neutral", Element::kBool)};
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string("home_team\tlead\tneutral\r\nZo\xeb\t1.5\tTRUE\r\nAl\t-2\tFALSE\r\n"))
    utf16 += {c, '\0'};
  const Files cases = {
      {"home_team,lead,neutral\nZoë,1.5,TRUE\nAl,-2,FALSE\n", ""},
      {"\ufeff\"Home Team\";LEAD ;Neutral;\r\nZoe\u0308;1,5;yes;\r\n\r\n;;;\r\n\" Al\u00a0\";\u22122;No;\r\n;;;\r\n",
       ""},
      {"neutral|id|lead|home.team\r1|7|15e-1|Zoë\r0.0|8|-2.0|Al", ""},
      {utf16, ""},
      {"home_team,lead,neutral\nZoë,1.5,t\nhome_team,lead,neutral\nAl,-2,f\n", ""},
      {"Results,,\n,,\nhome_team,lead,neutral\nZoë,1.5,true\nAl,-2,false\n",
       "warning: a.csv:3: this line is the header"},
  };
  for (const auto& [text, said] : cases) {
    INFO(text);
    const Binding binding = BindCsv(parameters, text);
    CheckInput(binding, "home_team", Ints{1, 0});
    CheckInput(binding, "lead", Reals{1.5, -2});
    CheckInput(binding, "neutral", std::vector{true, false});
    CHECK(CategoriesOf(binding, "home_team") == Texts{"Al", "Zoë"});
    CHECK(binding.said.empty() == said.empty());
    CheckSaid(binding, said);
  }
}

TEST_CASE("A fault in a table is an error with its row and column") {
  const Files cases = {
      {"n,y\n1,2\n3,\n", "a.csv:3: column 2, 'y': the value is empty\nfix: fill it in, or make 'y' hold std::optional"},
      {"n,y\n1,2\n3\n", "a.csv:3: column 2, 'y': the value is empty"},
      {"n,y\n1,NaN\n", "a.csv:2: column 2, 'y': 'NaN' marks a missing value"},
      {"n,y\nNA,1\n", "a.csv:2: column 1, 'n': 'NA' marks a missing value"},
      {"n,y\n1,2 kg\n", "a.csv:2: column 2, 'y': '2 kg' is not a number"},
      {"n,y\n1.5,2\n", "a.csv:2: column 1, 'n': 1.5 is not a whole number"},
      {"n;y\n1,200;2\n", "a.csv:2: column 1, 'n': '1,200' is a whole number only if it has a separator of thousands"},
      {"n,y\n2147483648,2\n", "a.csv:2: column 1, 'n': 2147483648 is too large for an int"},
      {"n,y\n1,2\nl,3\n", "a.csv:3: column 1, 'n': 'l' is not a number, though the values before it are"},
      {"n,y\nl,2\n1,3\n", "a.csv:3: column 1, 'n': '1' is a number, though 'l' before it is not"},
      {"n,y\n#REF!,2\n", "a.csv:2: column 1, 'n': '#REF!' is not a number"},
      {"n,y\nZo\xeb,2\n", "a.csv:2: column 1, 'n': 'Zo\\xeb' is not UTF-8"},
      {"n,y\n1,2,5\n", "a.csv:2: the row has 3 cells, but the header has 2"},
      {"n,y\n1,\"2\n", "a.csv:2: a quotation mark is out of place"},
      {"n,y\n", "a.csv:1: no row follows the header"},
      {"n,y,y\n1,2,3\n", "a.csv:1: columns 2 and 3 are both 'y'"},
      {"day,n,y\nMon,1,2\nTotal,1,2\n", "a.csv:3: this row is a total"},
      {"n;y\n1;1,234\n", "a.csv:2: the comma in '1,234' may be a decimal mark or a separator of thousands"},
      {"n;y\n1.000;1,5\n", "a.csv:2: '1,5' has a comma, but '1.000' on line 2 has a point"},
      {"n;y\n1;1.234,5\n", "a.csv:2: column 2, 'y': '1.234,5' has separators of thousands"},
      {"n,yy\n1,2\n",
       "there is no column or field 'y' in a.csv\nfix: add it, or choose its column with --column NAME=COLUMN; "
       "the nearest there: 'yy'"},
      {"", "a.csv: the file is empty"},
  };
  for (const auto& [text, message] : cases) CheckSaid(BindCsv({Int("n"), Real("y")}, text), "error: " + message);
}

TEST_CASE("A decimal mark that is named lets the other separate thousands") {
  CheckInput(BindCsv({Real("y")}, "y\n1.234\n1,234\n-1.234.567,5\n1\u00a0000\n", {.decimal_mark = ','}), "y",
             Reals{1234, 1.234, -1234567.5, 1000});
  CheckInput(BindCsv({Real("y")}, "y;\n1.234\n1,234\n1,234.5\n", {.decimal_mark = '.'}), "y",
             Reals{1.234, 1234, 1234.5});
  CheckSaid(BindCsv({Real("y")}, "y;\n1,5\n", {.decimal_mark = '.'}),
            "error: a.csv:2: column 1, 'y': '1,5' is not a number");
  CheckSaid(BindCsv({Real("y")}, "y;\n1.234\n"), "warning: a.csv:2: the point in '1.234' may be");
}

TEST_CASE("An empty cell is missing where the parameter is optional") {
  using Gaps = std::vector<std::optional<double>>;
  const Binding binding = BindCsv({Optional(Real("y")), Optional(Int("who"))}, "t,y,who\n1,,b\n2,3,NA\n3,nan,a\n4\n");
  CheckInput(binding, "y", Gaps{{}, 3, {}, {}});
  CheckInput(binding, "who", std::vector<std::optional<int>>{1, {}, 0, {}});
  CHECK(binding.said == "");

  // Dropping these rows would shift a series in time.
  CheckInput(BindCsv({Optional(Real("y"))}, "y\n\n1\n\n2\n\"\"\n\n"), "y", Gaps{{}, 1, {}, 2, {}});
  CheckSaid(BindCsv({Real("y")}, "y\n1\n\n2\n"), "error: a.csv:3: column 1, 'y': the value is empty");
  const Binding gap = BindCsv({Optional(Real("y"))}, "x,y\n1,1\n,\n2,2\n,\n");
  CheckInput(gap, "y", Gaps{1, {}, 2});
  CheckSaid(gap, "warning: a.csv:3: empty rows, such as this, are read as missing values");
}

TEST_CASE("Columns give scalars, text and rows of numbers") {
  const Binding binding = BindCsv({Int("N", {}), Int("n"), Real("x", {-1, 2}), Array("id", Element::kText)},
                                  "x[2],n,N,x[1],id\n2,5,9,1,007\n4,6,,3,NA\n");
  CheckInput(binding, "N", 9);
  CheckInput(binding, "n", Ints{5, 6});
  CheckInput(binding, "x", std::vector<Reals>{{1, 2}, {3, 4}});
  CheckInput(binding, "id", Texts{"007", "NA"});
  CheckSaid(BindCsv({Int("n", {})}, "n\n1\n2\n"), "error: a.csv:3: column 1, 'n': T is one value, but the column has");
  CheckSaid(BindCsv({Real("x", {-1, -1})}, "x1,x3\n1,2\n"), "error: a.csv:1: column 2, 'x3': there is no column x2");
  CheckSaid(BindCsv({Real("x", {3})}, "x\n1\n2\n"), "error: a.csv:1: column 1, 'x': there are 2 values, but T takes 3");
}

TEST_CASE("Columns of the same kind of names share one numbering") {
  const Parameters ab = {Int("a"), Int("b")};
  const std::string disjoint = "a,b\nZed,Bo\nal,Cy\n";

  const Binding overlap = BindCsv(ab, "a,b\nCy,Bo\nBo,al\nal,Di\n");
  CheckInput(overlap, "a", Ints{2, 1, 0});
  CheckInput(overlap, "b", Ints{1, 0, 3});
  CHECK(CategoriesOf(overlap, "a") == Texts{"al", "Bo", "Cy", "Di"});
  CHECK(overlap.inputs.at("a").categories == overlap.inputs.at("b").categories);
  CHECK(overlap.said == "");

  const Binding opponents = BindCsv({Int("away_team"), Int("home_team")}, "home_team,away_team\nZed,Bo\n");
  CheckInput(opponents, "home_team", Ints{1});
  CHECK(opponents.said == "");

  const Binding guessed = BindCsv(ab, disjoint);
  CheckInput(guessed, "a", Ints{1, 0});
  CHECK(guessed.said ==
        "warning: 'a' and 'b' have no name in common, so each is numbered from 0\n"
        "fix: pass --same a,b if they name the same things, and --apart b if not\n");
  CheckInput(BindCsv(ab, disjoint, {.same = {{"a", "b"}}}), "a", Ints{3, 0});
  CHECK(BindCsv(ab, disjoint, {.apart = {"b"}}).said == "");

  const std::string sizes = "a,b\nM,S\nF,M\nF,L\n";
  CheckSaid(BindCsv(ab, sizes), "warning: 'a' and 'b' have only 1 of their names in common, and share one numbering");
  CheckInput(BindCsv(ab, sizes, {.apart = {"a"}}), "a", Ints{1, 0, 0});

  CheckSaid(BindCsv(ab, "a,b\nAl,1\n", {.same = {{"a", "b"}}}), "error: --same joins 'a', which holds names, to 'b'");
  CheckSaid(BindCsv(ab, disjoint, {.apart = {"c"}}), "error: --apart names 'c', which is no integer parameter");
}

TEST_CASE("Text that may not be names is read as the user says, or with a warning") {
  const Binding declared = BindCsv({Int("a")}, "a\nNA\n1860\nAA\nAa\n", {.categories = {"a"}});
  CheckInput(declared, "a", Ints{3, 0, 1, 2});
  CHECK(declared.said == "");
  CheckSaid(BindCsv({Int("a")}, "a\nBo\nbo\n"), "warning: a.csv: 'Bo' and 'bo' differ only in letter case");
  CheckSaid(BindCsv({Int("a")}, "a\n$5\n$12\n"), "warning: a.csv: the values of 'a', such as '$5', are not plain");
  CheckInput(BindCsv({Int("a")}, "a\nTRUE\nTRUE\n"), "a", Ints{1, 1});
}

TEST_CASE("JSON is read as Stan lays it out") {
  const Binding binding =
      Bind({Int("N", {}), Real("y"), Int("x", {-1, -1}), Optional(Real("gaps")), Int("who"),
            Array("on", Element::kBool), Real("none", {-1, -1}), Real("odd", {})},
           {{"data", R"({"other": {"y": [[1], {"N": 2}]}, "N": 3.0, "y": [1.5, "-Inf", 2], "x": [[1, 2], [], [3]],
                         "gaps": [null, 1, "NaN"], "who": ["b", "a"], "on": [true, 0], "none": [], "odd": "NaN"})"}});
  CheckInput(binding, "N", 3);
  CheckInput(binding, "y", Reals{1.5, -HUGE_VAL, 2});
  CheckInput(binding, "x", std::vector<Ints>{{1, 2}, {}, {3}});
  CheckInput(binding, "gaps", std::vector<std::optional<double>>{{}, 1, {}});
  CheckInput(binding, "who", Ints{1, 0});
  CheckInput(binding, "on", std::vector{true, false});
  CheckInput(binding, "none", std::vector<Reals>{});
  CHECK(std::isnan(binding.inputs.at("odd").reals.at(0)));
}

TEST_CASE("A fault in JSON is an error with its place") {
  const Files cases = {
      {R"({"x": [[1, 2], [3, null]]})", "a.json: x[1][1]: 'null' marks a missing value"},
      {R"({"x": [[1, 2], [3]]})", "a.json: x[1]: there are 1 values, but T takes 2"},
      {R"({"x": [1, 2]})", "a.json: x[0]: this is one value, but T needs an array here"},
      {R"({"x": [[[1]]]})", "a.json: x[0][0]: this is an array, but T needs one value here"},
      {R"({"x": {}})", "a.json: x: this is an object"},
      {R"({"x": [["1,234", 2]]})", "a.json: x[0][0]: '1,234' has a comma"},
      {R"({"x": [], "x": []})", "a.json: 'x' was already given in a.json"},
      {R"([{"x": 1}])", "a.json: the JSON is not an object"},
      {"{\"x\":\n[[1, NaN]]}", "a.json:2: the JSON is not valid: invalid literal\n"},
      {R"({"x": [[1, 1e999]]})", "a.json:1: the JSON is not valid: number overflow"},
  };
  for (const auto& [text, message] : cases)
    CheckSaid(Bind({Real("x", {-1, 2})}, {{"a.json", text}}), "error: " + message);
}

TEST_CASE("Each parameter comes from exactly one file, or from its default") {
  Parameters parameters = {Real("y"), Real("noise", {})};
  parameters[1].has_default = true;
  const std::pair<std::string, std::string> table{"a.csv", "y\n1\n"};
  CheckInput(Bind(parameters, {table, {"b.json", R"({"noise": 2})"}}), "noise", 2.0);
  CHECK(Bind(parameters, {table}).inputs.size() == 1);
  CheckSaid(BindCsv(parameters, "y,niose\n1,2\n"), "warning: 'noise' keeps its default, and 'niose' in the data is");
  CheckSaid(Bind(parameters, {table, {"b.json", R"({"y": []})"}}), "error: b.json: 'y' was already given in a.csv");
  CheckSaid(Bind(parameters, {table, {"b.csv", "z\n1\n"}}), "error: b.csv: no column or field has the name of a");
  CheckSaid(Bind(parameters, {}), "error: there is no data for 'y'");
}

}  // namespace
}  // namespace modelc::cli
