#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "command_folder.hpp"

namespace modelc {
namespace {

using testing::CheckRefusal;
using testing::Result;
using testing::Rows;
using testing::Texts;

// The joint probabilities of (rain, wet) are: no, dry 0.6; no, soaked 0.2; yes, dry 0; yes, soaked 0.2.
// The gauge hears of rain alone.
constexpr const char* kGarden = R"(
variable rain { type discrete [ 2 ] { no, yes }; }
variable wet { type discrete [ 2 ] { dry, soaked }; }
variable gauge { type discrete [ 3 ] { <5, 7, >=7.5 }; }
probability ( rain ) { table 0.8, 0.2; }
probability ( wet | rain ) { (no) 0.75, 0.25; (yes) 0, 1; }
probability ( gauge | rain ) { (no) 0.7, 0.2, 0.1; (yes) 0.1, 0.3, 0.6; }
)";

struct Expected {
  std::string name;
  std::string state;
  double probability;
  Texts rest;
};

/// A folder that holds garden.bif, in which the program runs.
class Folder : public testing::CommandFolder {
 public:
  Folder() : CommandFolder("network") { Write("garden.bif", kGarden); }

  /// XMLBIF for independent nodes, each a name and then its states, which are equally likely.
  void WriteNodes(const std::vector<Texts>& nodes) const {
    std::string xml;
    for (const Texts& node : nodes) {
      std::string outcomes;
      std::string table;
      for (std::size_t i = 1; i < node.size(); ++i) {
        outcomes += "<OUTCOME>" + node[i] + "</OUTCOME>";
        table += " 1";
      }
      xml += fmt::format("<VARIABLE><NAME>{0}</NAME>{1}</VARIABLE><DEFINITION><FOR>{0}</FOR><TABLE>{2}</TABLE>",
                         node[0], outcomes, table);
      xml += "</DEFINITION>";
    }
    Write("nodes.xml", "<BIF><NETWORK>" + xml + "</NETWORK></BIF>");
  }

  Result RunCases(const std::string& text, Texts arguments = {}) const {
    Write("cases.csv", text);
    arguments.insert(arguments.end(), {"garden.bif", "--cases", "cases.csv", "--query", "rain", "--format", "csv"});
    return Run(arguments);
  }
};

void CheckCsv(const std::string& text, const std::string& further_columns, const std::vector<Expected>& expected) {
  INFO(text);
  CHECK(text.starts_with("name,state,probability" + further_columns + "\n"));
  const std::vector<Texts> rows = Rows(text);
  REQUIRE(rows.size() == expected.size() + 1);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Texts& row = rows[i + 1];
    CHECK(row.at(0) == expected[i].name);
    CHECK(row.at(1) == expected[i].state);
    CHECK(std::abs(std::stod(row.at(2)) - expected[i].probability) < 1e-14);
    CHECK(Texts(row.begin() + 3, row.end()) == expected[i].rest);
  }
}

TEST_CASE("The marginals of all nodes are printed in each format") {
  const Folder folder;
  CHECK(folder.Output({"--evidence", "wet=soaked", "garden.bif"}) == R"(name   state   probability
rain   no      0.5
rain   yes     0.5
wet    dry     0
wet    soaked  1
gauge  <5      0.4
gauge  7       0.25
gauge  >=7.5   0.35
log evidence: -0.9162907319
answer: exact
)");
  CheckCsv(folder.Output({"garden.bif", "--evidence", "gauge=>=7.5", "--format", "csv"}), "",
           {{"rain", "no", 0.4},
            {"rain", "yes", 0.6},
            {"wet", "dry", 0.3},
            {"wet", "soaked", 0.7},
            {"gauge", "<5", 0},
            {"gauge", "7", 0},
            {"gauge", ">=7.5", 1}});
  const auto json = nlohmann::json::parse(folder.Output({"garden.bif", "--evidence", "WET = Soaked", "--format=JSON"}));
  CHECK(json["exact"] == true);
  CHECK(json["log_evidence"].get<double>() == doctest::Approx(std::log(0.4)));
  CHECK(json["marginals"].size() == 3);
  CHECK(json["marginals"][2]["name"] == "gauge");
  CHECK(json["marginals"][2]["states"].get<Texts>() == Texts{"<5", "7", ">=7.5"});
  CHECK(json["marginals"][2]["probabilities"][2].get<double>() == doctest::Approx(0.35));
}

TEST_CASE("Evidence may be soft, or come from a UAI file") {
  const Folder folder;
  CheckCsv(folder.Output({"garden.bif", "--soft", "wet=1, 3", "--query", "rain", "--format", "csv"}), "",
           {{"rain", "no", 1.2 / 1.8}, {"rain", "yes", 0.6 / 1.8}});
  folder.Write("a.evid", "1 2 0");
  CheckCsv(folder.Output({"garden.bif", "--evidence-file", "a.evid", "--query", "rain", "--format", "csv"}), "",
           {{"rain", "no", 0.56 / 0.58}, {"rain", "yes", 0.02 / 0.58}});
}

TEST_CASE("The joint distribution follows the order of the queries") {
  const Folder folder;
  const auto in = [&](const char* format) {
    return folder.Output({"garden.bif", "--query", "wet", "--query", "rain", "--joint", "--format", format});
  };
  CheckCsv(in("csv"), "",
           {{"wet,rain", "dry,no", 0.6},
            {"wet,rain", "dry,yes", 0},
            {"wet,rain", "soaked,no", 0.2},
            {"wet,rain", "soaked,yes", 0.2}});
  CHECK(in("table").starts_with("wet     rain  probability\ndry     no    0.6\ndry     yes   0\n"));
  const auto json = nlohmann::json::parse(in("json"));
  CHECK(json["joint"][2]["states"].get<Texts>() == Texts{"soaked", "no"});
  CHECK(json["joint"][2]["probability"].get<double>() == doctest::Approx(0.2));
}

TEST_CASE("The most probable states come with their probability given the evidence") {
  const Folder folder;
  const auto in = [&](const char* format) {
    return folder.Output({"garden.bif", "--evidence", "wet=soaked", "--most-probable", "--format", format});
  };
  CheckCsv(in("csv"), "", {{"rain", "no", 0.35}, {"wet", "soaked", 0.35}, {"gauge", "<5", 0.35}});
  CHECK(in("table").starts_with(
      "name   state\nrain   no\nwet    soaked\ngauge  <5\nprobability given the evidence: 0.35"));
  const auto json = nlohmann::json::parse(in("json"));
  CHECK(json["most_probable"]["states"].get<Texts>() == Texts{"no", "soaked", "<5"});
  CHECK(json["most_probable"]["log_joint"].get<double>() == doctest::Approx(std::log(0.14)));
}

TEST_CASE("Samples follow the posterior and the seed") {
  const Folder folder;
  const auto draw = [&](const char* seed) {
    return folder.Output({"garden.bif", "--evidence", "wet=soaked", "--samples=4000", "--seed", seed, "--format=json"});
  };
  const auto samples = nlohmann::json::parse(draw("10"))["samples"].get<std::vector<Texts>>();
  REQUIRE(samples.size() == 4000);
  const double frequency = std::ranges::count(samples, Texts{"yes", "soaked", ">=7.5"}) / 4000.0;
  CHECK(std::abs(frequency - 0.3) < 5 * std::sqrt(0.3 * 0.7 / 4000));
  CHECK(draw("10") == draw("010"));
  CHECK(draw("10") != draw("11"));
  CheckCsv(folder.Output({"garden.bif", "--evidence=wet=dry", "--query=rain", "--samples=2", "--format=csv"}),
           ",sample", {{"rain", "no", 0.5, {"1"}}, {"rain", "no", 0.5, {"2"}}});
  CHECK(
      folder.Output({"garden.bif", "--evidence=wet=dry", "--query=rain", "--samples=2"}).starts_with("rain\nno\nno\n"));
}

TEST_CASE("An approximate answer says so in every format") {
  // Each pair of twenty nodes is coupled, so an exact answer needs a table of 8 MiB.
  std::string sizes;
  std::string scopes;
  std::string tables;
  for (int i = 0; i < 20; ++i) {
    sizes += " 2";
    for (int j = 0; j < i; ++j) {
      scopes += fmt::format(" 2 {} {}", j, i);
      tables += " 4 1.02 1 1 1.01";
    }
  }
  const Folder folder;
  folder.Write("dense.uai", "MARKOV 20" + sizes + " 190" + scopes + tables);
  const auto in = [&](const char* format) {
    const Result result = folder.Run({"dense.uai", "--memory", "1", "--format", format});
    CHECK(result.status == 0);
    CHECK(result.err.starts_with("warning: the answer is approximate"));
    return result.out;
  };
  CHECK(in("table").ends_with("answer: approximate\n"));
  CHECK(Rows(in("csv")).size() == 41);
  CHECK(nlohmann::json::parse(in("json"))["exact"] == false);
  const Result samples = folder.Run({"dense.uai", "--memory", "1", "--samples", "1"});
  CheckRefusal(samples, 1, "error: ");
  CHECK(samples.err.find("fix: raise --memory") != std::string::npos);
}

TEST_CASE("Evidence is split against the names of the network") {
  const Folder folder;
  folder.WriteNodes({{"a", "b=c", "d=e", "f"}, {"a=b", "c", "[1, \"2\"]"}, {"[x,y]", "1", "2"}});
  const auto marginal = [&](const char* option, const char* evidence, const char* query) {
    return folder.Output({"nodes.xml", option, evidence, "--query", query, "--format", "csv"});
  };
  CheckCsv(marginal("--evidence", "a=d=e", "a"), "", {{"a", "b=c", 0}, {"a", "d=e", 1}, {"a", "f", 0}});
  CheckCsv(marginal("--evidence", "a=b=[1, \"2\"]", "a=b"), "", {{"a=b", "c", 0}, {"a=b", "[1, \"2\"]", 1}});
  CheckCsv(marginal("--soft", "a=b=1,3", "a=b"), "", {{"a=b", "c", 0.25}, {"a=b", "[1, \"2\"]", 0.75}});
  CheckCsv(marginal("--evidence", "[x,y]=2", "[x,y]"), "", {{"[x,y]", "1", 0}, {"[x,y]", "2", 1}});
  CheckRefusal(folder.Run({"nodes.xml", "--evidence", "a=b=c"}), 1,
               "error: --evidence 'a=b=c' could be about 'a' or 'a=b'");
}

TEST_CASE("Names stay text in a spreadsheet, in JSON and on a terminal") {
  const Folder folder;
  folder.WriteNodes({{"=1+1", "@SUM(A1)", "-2+3", "+x", "-inf", "&lt;5", "&gt;=7.5", "-1.5e3", "+2", "-", "++"},
                     {"\x1b[2J\xff\u009b", "é\"&#10;\\", "b"}});
  const std::vector<Texts> rows = Rows(folder.Output({"nodes.xml", "--format", "csv"}));
  Texts states;
  for (std::size_t i = 1; i <= 10; ++i) states.push_back(rows.at(i)[1]);
  CHECK(rows[1][0] == "'=1+1");
  CHECK(states == Texts{"'@SUM(A1)", "'-2+3", "'+x", "'-inf", "<5", ">=7.5", "-1.5e3", "+2", "-", "++"});

  const auto json = nlohmann::json::parse(folder.Output({"nodes.xml", "--format", "json"}));
  CHECK(json["marginals"][1]["name"] == "\x1b[2J\ufffd\u009b");
  CHECK(json["marginals"][1]["states"][0] == "é\"\n\\");

  CHECK(folder.Output({"nodes.xml"}).find(R"(\x1b[2J\xff\xc2\x9b  é"\x0a\   0.5)") != std::string::npos);
  CheckRefusal(folder.Run({"nodes.xml", "--query", "\x1b[2J\xff"}), 1,
               R"(error: the network has no node '\x1b[2J\xff')"
               "\n"
               R"(fix: use one of these: '\x1b[2J\xff\xc2\x9b')");
}

TEST_CASE("Faults go to standard error, in the user's terms") {
  struct Refusal {
    Texts options;
    int status;
    std::string message;
  };
  const Folder folder;
  for (auto [options, status, message] : std::vector<Refusal>{
           {{"--evidence", "rian=no"}, 1, "error: the network has no node 'rian'\nfix: use one of these: 'rain', "},
           {{"--evidence", "gauge=>=7"}, 1, "error: 'gauge' has no state '>=7'\nfix: use one of these: '>=7.5', "},
           {{"--evidence", "rain"}, 1, "error: --evidence 'rain' has no '='"},
           {{"--evidence=rain=no", "--evidence=rain=yes"}, 1, "error: 'rain' is given different evidence twice"},
           {{"--soft", "rain=1"}, 1, "error: --soft gives 1 weights, but 'rain' has 2 states"},
           {{"--soft", "rain=1,-1"}, 1, "error: --soft gives 'rain' the weight '-1'"},
           {{"--cases", "none.csv"}, 1, "error: none.csv: cannot read the file: No such file or directory"},
           {{"--joint"}, 2, "error: --joint requires --query\nfix: see 'modelc network --help'"},
           {{"--seed", "-1"}, 2, "error: --seed: '-1' is not a whole number"},
           {{"--format", "xml"}, 2, "error: --format: "},
       }) {
    options.emplace_back("garden.bif");
    CheckRefusal(folder.Run(options), status, message);
  }
  folder.Write("bad.bif", std::string(kGarden) + "variable rain { type discrete [ 1 ] { a }; }");
  CheckRefusal(folder.Run({"bad.bif"}), 1, "error: bad.bif:8: the node 'rain' is declared again, after line 2\nfix: ");

  const Result impossible = folder.Run({"garden.bif", "--evidence=rain=yes", "--evidence=wet=dry", "--format=csv"});
  CheckRefusal(impossible, 1, "error: ");
  for (const char* word : {"rain", "yes", "wet", "dry"}) CHECK(impossible.err.find(word) != std::string::npos);
  CHECK(impossible.err.find(".cpp") == std::string::npos);
}

TEST_CASE("A failed write is an error") {
  const std::string message = "error: cannot write to standard output: No space left on device";
  CheckRefusal(Folder().Run({"garden.bif"}, "/dev/full"), 1, message);
  CheckRefusal(Folder().Run({"garden.bif", "--samples", "10000"}, "/dev/full"), 1, message);
}

TEST_CASE("Cases give the same answers however they were saved") {
  struct Saved {
    std::string text;
    std::string warning;
  };
  const Folder folder;
  for (const Saved& saved : std::vector<Saved>{
           {"wet,gauge\nsoaked,\n?,7\nNA,*\n"},
           {"wet,gauge\nsoaked,NaN\nNULL,7\nN/A,#N/A\n"},
           {"\ufeffWet;GAUGE\r\nSoaked\r\n;\"7\"\r\n\r\nna;\r\n"},
           {"gauge\t wet\r\tsoaked \r7.0\t\t\r*\t"},
           {"wet|gauge\nsoaked|\nwet|gauge\n|7\n?|?\n"},
           {"Rain\n\nwet,gauge\nsoaked,\n,7\n?,\n", ":3: this line is the header, and the text above it is ignored"},
           {"wet,gauge\nsoaked,\n,\n,7\n?,\n,\n", ":3: empty rows, such as this, are skipped; write NA in a cell"},
           {"id,wet,gauge\n\"a\nb\",soaked,\nc,,7\nd,,\n", ":1: column 1, 'id', is no node and is ignored"},
       }) {
    INFO(saved.text);
    const Result result = folder.RunCases(saved.text);
    CHECK(result.status == 0);
    CHECK((saved.warning.empty() ? result.err.empty() : result.err.starts_with("warning: cases.csv" + saved.warning)));
    CheckCsv(result.out, ",case",
             {{"rain", "no", 0.5, {"1"}},
              {"rain", "yes", 0.5, {"1"}},
              {"rain", "no", 0.16 / 0.22, {"2"}},
              {"rain", "yes", 0.06 / 0.22, {"2"}},
              {"rain", "no", 0.8, {"3"}},
              {"rain", "yes", 0.2, {"3"}}});
  }
}

TEST_CASE("A row with text only outside the nodes' columns is a case, with a warning") {
  const Result result = Folder().RunCases("id,wet\nTotal,\n", {"--ignore-column", "id"});
  CHECK(result.err == "warning: cases.csv:2: case 1 is empty for every node; remove the row if it is no case\n");
  CheckCsv(result.out, ",case", {{"rain", "no", 0.8, {"1"}}, {"rain", "yes", 0.2, {"1"}}});
}

TEST_CASE("A cell that names a state is never a gap") {
  const Folder folder;
  folder.WriteNodes({{"region", "EU", "NA"}});
  folder.Write("cases.csv", "region\nNA\n");
  CheckCsv(folder.Output({"nodes.xml", "--cases", "cases.csv", "--format", "csv"}), ",case",
           {{"region", "EU", 0, {"1"}}, {"region", "NA", 1, {"1"}}});
}

TEST_CASE("Evidence from options holds in every case, and a column can be left unread") {
  const Result result =
      Folder().RunCases("rain,gauge\nyes,7\n", {"--evidence", "wet=soaked", "--ignore-column", "rain"});
  CHECK(result.err == "");
  CheckCsv(result.out, ",case", {{"rain", "no", 0.4, {"1"}}, {"rain", "yes", 0.6, {"1"}}});
}

TEST_CASE("A bad or impossible case is reported, and the others are answered") {
  const Folder folder;
  const Result result = folder.RunCases("rain,wet\nyes,dry\n\n,soked\nno,dry,7\n,soaked\n");
  CHECK(result.status == 1);
  CheckCsv(result.out, ",case", {{"rain", "no", 0.5, {"4"}}, {"rain", "yes", 0.5, {"4"}}});
  INFO(result.err);
  for (const char* message :
       {"error: cases.csv:2: case 1 is impossible: ",
        "error: cases.csv:4: column 2: 'wet' has no state 'soked'\nfix: use one of these: 'soaked'",
        "error: cases.csv:5: the row has 3 cells, but the header has 2"}) {
    CHECK(result.err.find(message) != std::string::npos);
  }
  const auto json = nlohmann::json::parse(folder.Run({"garden.bif", "--cases=cases.csv", "--format=json"}).out);
  REQUIRE(json.size() == 1);
  CHECK(json[0]["case"] == 4);
  CHECK(folder.Run({"garden.bif", "--cases=cases.csv"}).out.starts_with("case 4\nname   state   probability\n"));
}

TEST_CASE("A file of cases that cannot be trusted is refused") {
  const Folder folder;
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"wet,guage\ndry,7\n",
            ":1: column 2: the network has no node 'guage'\nfix: write 'gauge', or pass --ignore"},
           {"wet,WET\ndry,dry\n", ":1: column 2: 'WET' already has a column"},
           {"wett;guage\ndry;7\n", ":1: no line is a header that names a node; this one starts with 'wett'"},
           {"wet,gauge\n", ":1: no case follows the header"},
           {"wet,gauge\n\"dry,7\ndry,7\n", ":2: a quotation mark is out of place or never closed"},
       }) {
    CheckRefusal(folder.RunCases(text), 1, "error: cases.csv" + message);
  }
  CheckRefusal(folder.RunCases("wet\ndry\n", {"--evidence", "wet=dry"}), 1,
               "error: cases.csv:1: column 1: 'wet' already has evidence from an option");
}

}  // namespace
}  // namespace modelc
