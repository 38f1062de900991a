#include <doctest/doctest.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "modelc/network.hpp"
#include "scratch.hpp"

namespace modelc {
namespace {

using testing::Scratch;
using Names = std::vector<std::string>;

// One network in every format: P(wet | rain, hose), where no two rows or columns are alike.

const std::string kBif = R"(network garden { }
variable rain { type discrete [ 2 ] { no, yes }; }
variable hose { type discrete [ 3 ] { off, low, high }; }
variable wet { type discrete [ 2 ] { dry, soaked }; }
probability ( rain ) { table 0.8, 0.2; }
probability ( hose ) { table 0.5, 0.3, 0.2; }
probability ( wet | rain, hose ) {
  (no, off) 1, 0;
  (yes, off) 0.3, 0.7;
  (no, low) 0.6, 0.4;
  (yes, low) 0.2, 0.8;
  (no, high) 0.45, 0.55;
  (yes, high) 0.1, 0.9;
}
)";

const std::string kJavaBayes = R"bif(// Tables may come first.
network "The garden" { property "a; b" ; }
probability ( "wet" "rain" "hose" ) { table 1 .6 .45 .3 .2 .1 /* soaked */ 0 .4 .55 .7 .8 .9 ; }
variable "rain" { type discrete[2] { "no" "yes" }; property "position = (1, 2)" ; }
variable "hose" {
  property unfinished = 1
  type discrete[3] { "off" "low" "high" };
}
variable "wet" { type discrete[2] { "dry" "soaked" }; }
probability ( "rain" ) { default 8E-1 +2e-001; }
probability ( "hose" ) { table 50 30 20; }
)bif";

const std::string kNet = R"(% Rows may be counts.
net { node_size = (80 40); HR_Desc = "100% \"wet\"; }"; }
node rain { label = ""; states = ("no" "yes"); }
discrete node hose { states = ("off" "low" "high"); position = (1 2); }
node wet { states = ("dry" "soaked"); }
potential (wet | rain hose) {
  data = (((1 0) (6 4) (45 55))  % rain=no
          ((3 7) (2 8) (1 9)));
  experience = ((1 1 1) (1 1 1));
}
potential (rain) { data = (0.8 0.2); }
potential (hose |) { data = (0.5 0.3 0.2); }
)";

const std::string kXmlBif = R"(<?xml version="1.0"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]>
<BIF VERSION="0.3"><NETWORK><NAME>garden</NAME>
<VARIABLE TYPE="nature"><NAME> rain </NAME><OUTCOME>no</OUTCOME><OUTCOME>yes</OUTCOME></VARIABLE>
<VARIABLE><NAME>hose</NAME><OUTCOME>off</OUTCOME><OUTCOME>low</OUTCOME><OUTCOME>hi&#103;h</OUTCOME></VARIABLE>
<variable><name>wet</name><outcome>dry</outcome><outcome><![CDATA[soaked]]></outcome></variable>
<DEFINITION><FOR>rain</FOR><TABLE>0.8 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>hose</FOR><TABLE>0.5 0.3 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>wet</FOR><GIVEN>rain</GIVEN><GIVEN>hose</GIVEN>
<TABLE>1 0 0.6 0.4 0.45 0.55 <!-- rain -->
0.3 0.7
0.2 0.8 0.1 0.9</TABLE></DEFINITION>
</NETWORK></BIF>
)";

const std::string kXdsl = R"(<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="garden"><nodes>
<cpt id="rain"><state id="no"/><state id="yes"/><probabilities>0.8 0.2</probabilities></cpt>
<cpt id="hose"><state id="off"/><state id="low"/><state id="high"/><probabilities>.5 .3 .2</probabilities></cpt>
<cpt id="wet"><state id="dry"/><state id="soaked"/><parents>rain hose</parents>
<probabilities>1 0 0.6 0.4 0.45 0.55 0.3 0.7 0.2 0.8 0.1 0.9</probabilities></cpt>
</nodes><extensions><genie><node id="rain"><name>Rain today</name></node></genie></extensions></smile>
)";

const std::string kUai = R"(MARKOV # Never normalised.
3
2 3 1
2
2 1 0
0
6
1 2 0 0 5 6
1
2.5#
)";

std::string Replaced(std::string text, const std::string& from, const std::string& to) {
  INFO(from);
  REQUIRE(text.find(from) != std::string::npos);
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string Repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

std::string Gzipped(const std::string& text) {
  const Scratch scratch;
  gzFile file = gzopen((scratch / "packed").c_str(), "wb");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  return detail::ReadFile(scratch / "packed").value();
}

Network Read(const std::string& name, const std::string& text) { return ReadNetwork(Scratch().Write(name, text)); }

/// The cause and the fix of the FileError, without the file's folder.
template <typename Reading>
std::string FaultOf(const std::filesystem::path& path, const Reading& read) {
  try {
    read(path);
  } catch (const FileError& error) {
    return Replaced(error.Cause(), path.parent_path().string() + "/", "") + "\nfix: " + error.Fix();
  }
  return "no error";
}

std::string FaultOf(const std::filesystem::path& path) {
  return FaultOf(path, [](const std::filesystem::path& file) { ReadNetwork(file); });
}

struct Malformed {
  std::string text;
  std::string fault;  ///< How the message goes on after the file's name.
};

void CheckFaults(const std::string& name, const std::vector<Malformed>& files) {
  for (const auto& [text, fault] : files) {
    CHECK(FaultOf(Scratch().Write(name, text)).substr(0, name.size() + fault.size()) == name + fault);
  }
}

void CheckTable(const Network::Table& table, const std::vector<int>& scope, const std::vector<double>& weights) {
  CHECK(table.scope == scope);
  REQUIRE(table.weights.size() == weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) CHECK(std::abs(table.weights[i] - weights[i]) < 1e-15);
}

void CheckGarden(const Network& network) {
  CHECK(network.directed);
  REQUIRE(network.nodes.size() == 3);
  CHECK(Names{network.nodes[0].name, network.nodes[1].name, network.nodes[2].name} == Names{"rain", "hose", "wet"});
  CHECK(network.nodes[1].states == Names{"off", "low", "high"});
  CHECK(network.nodes[2].states == Names{"dry", "soaked"});
  REQUIRE(network.tables.size() == 3);
  CheckTable(network.tables[0], {0}, {0.8, 0.2});
  CheckTable(network.tables[1], {1}, {0.5, 0.3, 0.2});
  CheckTable(network.tables[2], {0, 1, 2}, {1, 0, 0.6, 0.4, 0.45, 0.55, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9});
}

TEST_CASE("Every directed format gives the same network, however it is named and saved") {
  const std::vector<std::pair<std::string, std::string>> files = {{"a.bif", kBif},    {"b.BIF", kJavaBayes},
                                                                  {"c.Net", kNet},    {"d.xml", kXmlBif},
                                                                  {"e.bif", kXmlBif}, {"f.xdsl", kXdsl}};
  for (const auto& file : files) {
    const auto& [name, text] = file;
    INFO(file.first);
    CheckGarden(Read(name, text));
    CheckGarden(Read("download", text));
    CheckGarden(Read(name + ".GZ", Gzipped(text)));
    CheckGarden(Read("download", Gzipped(text)));
    CheckGarden(Read(name, "\ufeff" + Replaced(text, "\n", "\r\n")));
    CheckGarden(Read(name, Replaced(text, "\n", "\r")));
  }
  CheckGarden(Read("a.bif", Replaced(kBif, " ", "\u00a0")));
  CheckGarden(Read("a.net", "class garden { inputs = ();\n" + kNet.substr(kNet.find("node rain")) + "}"));
}

TEST_CASE("A file that is cut short anywhere is refused") {
  for (const std::string& text : {kBif, kJavaBayes, kNet, kXmlBif, kXdsl, Gzipped(kBif)}) {
    const Scratch scratch;
    for (std::size_t size = 0; size + 1 < text.size(); ++size) {
      CHECK_THROWS_AS(ReadNetwork(scratch.Write("cut", text.substr(0, size))), FileError);
    }
  }
}

TEST_CASE("BIF fills the rows that are not listed from the default") {
  CheckGarden(Read("a.bif", Replaced(kBif, "(no, low) 0.6, 0.4;", "default 3 2;")));
}

TEST_CASE("BIF states may be comparisons and intervals") {
  const Network network = Read("a.bif", R"(
variable x { type discrete [ 4 ] { >=7.5, (1_2], [0_1), "a, b/c" }; }
variable y { type discrete [ 2 ] { Asy/Patch, 12+ }; }
probability ( x ) { table 1, 1, 1, 1; }
probability ( y | x ) { (>=7.5) 1, 0; ((1_2]) 1, 1; ([0_1)) 1, 3; ("a, b/c") 0, 1; })");
  CHECK(network.nodes[0].states == Names{">=7.5", "(1_2]", "[0_1)", "a, b/c"});
  CHECK(network.nodes[1].states == Names{"Asy/Patch", "12+"});
  CheckTable(network.tables[1], {0, 1}, {1, 0, 0.5, 0.5, 0.25, 0.75, 0, 1});
}

TEST_CASE("A malformed BIF file gets its line and the cause") {
  const auto with = [](const std::string& from, const std::string& to) { return Replaced(kBif, from, to); };
  const std::string row = "(no, low) 0.6, 0.4;";
  const std::string its_name = "the row of 'wet' for 'rain' = 'no', 'hose' = 'low'";
  CheckFaults(
      "a.bif",
      {
          {with(row, ""), ":7: " + its_name + " is missing: only 5 of the 6 rows are listed\nfix: list every row"},
          {with(row, "property function max;"), ":7: " + its_name + " is missing: this is a noisy-max node"},
          {with("(yes, low)", "(no, low)"), ":11: " + its_name + " is given again, after line 10"},
          {with(row, "(no, low) 0.6;"), ":10: " + its_name + " has 1 numbers, but needs 2"},
          {with(row, "(no, low) 0,6, 0,4;"), ":10: " + its_name + " has 4 numbers, but needs 2"},
          {with(row, "(no, low) 0, 0;"), ":10: " + its_name + " is all zero"},
          {with(row, "(no, low) 1e308, 1e308;"), ":10: " + its_name + " has an infinite sum"},
          {with(row, "(no) 0.6, 0.4;"), ":10: the row names 1 states, but 'wet' has 2 parents"},
          {with("(no, low)", "(no, lwo)"), ":10: 'hose' has no state 'lwo'\nfix: use one of these: 'low', "},
          {with("0.6", "-0.6"), ":10: the entry '-0.6' is negative"},
          {with("0.6", "nan"), ":10: the entry 'nan' is not finite"},
          {with("0.6", "1e999"), ":10: the entry '1e999' is not finite"},
          {with("0.6", "0.6\x1b"), ":10: '0.6\\x1b' is not a number"},
          {Replaced(with("0.6", "x"), "\n", "\r\n"), ":10: 'x' is not a number"},
          {Replaced(with("0.6", "x"), "\n", "\r"), ":10: 'x' is not a number"},
          {with("0.4;", "0.4"), ":11: expected a number or ';', but found '(yes,'"},
          {with("0.5, 0.3, 0.2", "0.5, 0.5"), ":6: the table of 'hose' has 2 numbers, but needs 3"},
          {with("table 0.8, 0.2;", "table 1 1; table 1 2;"), ":5: 'rain' has a second 'table'"},
          {with(row, "table 1 1;"), ":8: 'wet' has both a 'table' and rows"},
          {with("[ 3 ]", "[ 4 ]"), ":3: 'hose' declares 4 states, but lists 3"},
          {with("off, low, high", "off, low, low"), ":3: 'hose' has the state 'low' twice"},
          {with("variable wet", "variable rain"), ":4: the node 'rain' is declared again, after line 2"},
          {with("| rain,", "| rian,"), ":7: no node 'rian' is declared\nfix: use one of these: 'rain', "},
          {with("| rain,", "| hose,"), ":7: 'wet' has the parent 'hose' twice"},
          {with("| rain,", "| wet,"), ":7: 'wet' is its own parent"},
          {with("probability ( rain ) { table 0.8, 0.2; }", ""), ":2: 'rain' has no table"},
          {kBif + "probability (rain) { table 1 1; }", ":15: 'rain' has a second table, after line 5"},
          {with("( rain ) { table", "( rain | wet ) { default"),
           ":5: the arcs form a cycle: 'rain' -> 'wet' -> 'rain'"},
          {with("discrete [ 2 ] { no, yes }", "continuous"), ":2: 'rain' is a node of the kind 'continuous'"},
          {with("variable wet", "/* variable wet"), ":4: expected a '*/' to close this comment"},
          {kBif.substr(0, kBif.size() - 2), ":13: expected a row, 'table', 'default' or '}', but the file ends"},
          {"network nothing { }", ": the file declares no nodes"},
      });
}

TEST_CASE("NET states without labels go by their values") {
  const Network network = Read("a.net", R"(
node a { states = ("" ""); subtype = boolean; }
node b { states = ("" ""); subtype = number; state_values = (1 2.5); }
node c { states = ("" ""); subtype = interval; state_values = (-infinity 0 3); }
node d { states = ("" ""); }
node e { states = ("5\" nail" "a\\b"); }
potential (a) { data = (1 1); } potential (b) { data = (1 1); } potential (c) { data = (1 1); }
potential (d) { data = (1 1); } potential (e) { model_data = (Distribution (1, 3)); data = (1 3); })");
  CHECK(network.nodes[0].states == Names{"false", "true"});
  CHECK(network.nodes[1].states == Names{"1", "2.5"});
  CHECK(network.nodes[2].states == Names{"-infinity - 0", "0 - 3"});
  CHECK(network.nodes[3].states == Names{"0", "1"});
  CHECK(network.nodes[4].states == Names{"5\" nail", "a\\b"});
  CheckTable(network.tables[4], {4}, {0.25, 0.75});
}

TEST_CASE("A malformed NET file gets its line and the cause") {
  const auto with = [](const std::string& from, const std::string& to) { return Replaced(kNet, from, to); };
  CheckFaults(
      "a.net",
      {
          {with("(6 4) ", ""), ":6: the table of 'wet' has 10 numbers, but needs 12"},
          {with("(2 8)", "(0 0)"), ":6: the row of 'wet' for 'rain' = 'yes', 'hose' = 'low' is all zero"},
          {with("(2 8)", "(2 8"), ":8: expected a value or ')', but found ';'"},
          {with("label = \"\";", "label = \"\""), ":3: expected ';', but found 'states'"},
          {with("data = (0.8 0.2);", ""), ":3: 'rain' has no table"},
          {with("data = (0.8 0.2)", "model_data = (Binomial (1, 0.2))"), ":11: the table of 'rain' is an expr"},
          {with("node wet", "continuous node wet"), ":5: 'wet' is a node of the kind 'continuous'"},
          {with("discrete node", "discrete decision"), ":4: 'hose' is a decision node, so this is an influence"},
          {with("node wet", "utility wet"), ":5: 'wet' is a utility node"},
          {with("node wet", "instance wet : lawn ()"), ":5: 'wet' is a node of the kind 'instance'"},
          {with(R"(states = ("dry" "soaked");)", ""), ":5: 'wet' has no states"},
          {"net { a = " + Repeated("(", 100000), ":1: there are more than the limit of 200 nested parentheses"},
      });
}

TEST_CASE("A malformed XML file gets its line and the cause") {
  const auto with = [](const std::string& from, const std::string& to) { return Replaced(kXmlBif, from, to); };
  CheckFaults("a.xml",
              {
                  {with("0.1 0.9", "0.1 O.9"), ":12: 'O.9' is not a number"},
                  {Replaced(with("0.1 0.9", "0.1 O.9"), "\n", "\r\n"), ":12: 'O.9' is not a number"},
                  {with("0.3 0.7", ""), ":10: the table of 'wet' has 10 numbers, but needs 12"},
                  {with("\"nature\"", "\"decision\""), ":4: 'rain' is a decision node"},
                  {with("<FOR>hose</FOR>", ""), ":8: <DEFINITION> has no <FOR>"},
                  {with("</variable>", "</variabel>"), ":6: the XML is not well formed: start-end tags mismatch"},
                  {kXmlBif + kXmlBif, ":16: a second XML document follows the first"},
                  {"<html></html>", ":1: the root element is 'html', not 'BIF' or 'smile'"},
                  {Repeated("<a>", 100000), ":1: the XML is not well formed"},
              });
  const auto as = [](const std::string& kind) {
    return Replaced(kXdsl, "</nodes>", fmt::format("<{} id=\"x\"/></nodes>", kind));
  };
  CheckFaults("a.xdsl", {
                            {as("utility"), ":7: 'x' is a utility node, so this is an influence diagram"},
                            {as("equation"), ":7: 'x' is a node of the kind 'equation', which is not read"},
                            {as("noisyadder"), ":7: 'x' is a node of the kind 'noisyadder', which is not read"},
                            {Replaced(kXdsl, "</nodes>", "</nodes><dynamic/>"), ":7: this is a dynamic network"},
                            {Replaced(Replaced(kXdsl, "garden", Repeated("\xe9", 500)), ".3 .2", ".3"),
                             ":4: the table of 'hose'"},
                        });
}

TEST_CASE("XML names come in the declared encoding") {
  CHECK(Read("a.xdsl", Replaced(kXdsl, "soaked", "tremp\xe9")).nodes[2].states[1] == "trempé");
}

TEST_CASE("An XDSL deterministic node has one state for each row") {
  const std::string text = Replaced(kXdsl, "</nodes>", R"(<deterministic id="x"><state id="a"/><state id="b"/>
<parents>hose</parents><resultingstates>b a b</resultingstates></deterministic></nodes>)");
  CheckTable(Read("a.xdsl", text).tables[3], {1, 3}, {0, 1, 1, 0, 0, 1});
  CheckFaults("a.xdsl", {{Replaced(text, "b a b", "b a"), ":7: the table of 'x' has 2 resulting states, but needs 3"},
                         {Replaced(text, "b a b", "b a c"), ":8: 'x' has no state 'c'"}});
}

TEST_CASE("An XDSL noisy-max node takes the first of the states that its parents and its leak draw") {
  const std::string text = Replaced(kXdsl, "</nodes>", R"(<noisymax id="x"><state id="a"/><state id="b"/><state id="c"/>
<parents>rain hose</parents><strengths>1 0 1 2 0</strengths>
<parameters>.5 .3 .2  0 0 1  .1 .2 .7  .6 .4 0  0 0 1  .01 .09 .9</parameters></noisymax></nodes>)");
  const double by_rain[2][3] = {{0, 0, 1}, {0.5, 0.3, 0.2}};
  const double by_hose[3][3] = {{0, 0, 1}, {0.1, 0.2, 0.7}, {0.6, 0.4, 0}};
  const double leak[3] = {0.01, 0.09, 0.9};
  std::vector<double> expected(18);
  for (int row = 0; row < 6; ++row) {
    for (int draws = 0; draws < 27; ++draws) {
      const int i = draws / 9;
      const int j = draws / 3 % 3;
      const int k = draws % 3;
      expected[row * 3 + std::min({i, j, k})] += by_rain[row / 3][i] * by_hose[row % 3][j] * leak[k];
    }
  }
  CheckTable(Read("a.xdsl", text).tables[3], {0, 1, 3}, expected);
  const std::string in_x = ":7: in the noisy-max node 'x', ";
  CheckFaults("a.xdsl",
              {{Replaced(text, "1 2 0", "1 1 0"), in_x + "the strengths do not list each state of 'hose' once"},
               {Replaced(text, ".2  0 0 1", ".2  0 1 1"), in_x + "the weakest state of 'rain' has an effect"},
               {Replaced(text, ".09 .9", ""), ":7: the table of 'x' has 16 parameters, but needs 18"}});
}

TEST_CASE("UAI tables are kept as they stand") {
  for (const Network& network : {Read("a.uai", kUai), Read("download", Replaced(kUai, "MARKOV", "BAYES"))}) {
    CHECK_FALSE(network.directed);
    REQUIRE(network.nodes.size() == 3);
    CHECK(network.nodes[1].name == "1");
    CHECK(network.nodes[1].states == Names{"0", "1", "2"});
    REQUIRE(network.tables.size() == 2);
    CheckTable(network.tables[0], {1, 0}, {1, 2, 0, 0, 5, 6});
    CheckTable(network.tables[1], {}, {2.5});
  }
}

TEST_CASE("A malformed UAI file gets its line and the cause") {
  const auto with = [](const std::string& from, const std::string& to) { return Replaced(kUai, from, to); };
  CheckFaults("a.uai", {
                           {with("MARKOV", "MARKOW"), ":1: expected BAYES or MARKOV, but found 'MARKOW'"},
                           {with("2 3 1", "2 0 1"), ":3: variable 1 has no states"},
                           {with("2 1 0", "2 3 0"), ":5: there is no variable 3 in a network of 3"},
                           {with("2 1 0", "2 1 1"), ":5: table 0 has variable 1 twice"},
                           {with("\n6\n", "\n5\n"), ":7: table 0 declares 5 entries, but needs 6"},
                           {with("5 6", "5"), ":10: expected the number of entries of a table, but found '2.5'"},
                           {with("5 6", "5 -6"), ":8: the entry '-6' is negative"},
                           {with("2.5", ""), ":9: expected an entry of a table, but the file ends"},
                           {kUai + "7", ":11: '7' follows the last table"},
                       });
}

TEST_CASE("UAI evidence is read with or without a count of samples") {
  const Network network = Read("a.uai", kUai);
  const auto read = [&](const std::filesystem::path& path) { return ReadFindings(path, network); };
  const Scratch scratch;
  for (const std::string& text : Names{"2 1 2 0 1", "1\n2 1 2 0 1\n", "3\r\n1 2\r\n0 1\r\n1 2", Gzipped("2 1 2 0 1")}) {
    CHECK(read(scratch.Write("e", text)) == std::vector<Finding>{{1, 2}, {0, 1}});
  }
  CHECK(read(scratch.Write("e", "1 1 0")) == std::vector<Finding>{{1, 0}});
  CHECK(read(scratch.Write("e", "1 1 1 0")) == std::vector<Finding>{{1, 0}});
  CHECK(read(scratch.Write("e", "0")).empty());
  CHECK(read(scratch.Write("e", "1\n0\n")).empty());
  for (const auto& [text, fault] : std::vector<Malformed>{
           {"2 1 2", "e:1: the count 2 does not fit the 2 numbers after it"},
           {"2\n1 0 1\n1 0 0", "e:1: the file holds 2 samples of evidence, not one"},
           {"1\n3 0", "e:2: there is no variable 3 in a network of 3"},
           {"1\n1 3", "e:2: variable 1 has no state 3: it has 3"},
           {"2\n1 0\n1 1", "e:3: variable 1 is observed as both 0 and 1"},
           {"1 0 yes", "e:1: expected the index of a state, but found 'yes'"},
       }) {
    CHECK(FaultOf(scratch.Write("e", text), read).substr(0, fault.size()) == fault);
  }
}

TEST_CASE("A file that cannot be read as a network says why") {
  const Scratch scratch;
  CHECK(FaultOf(scratch / "none.bif").starts_with("none.bif: cannot read the file: No such file or directory"));
  std::filesystem::create_directory(scratch / "folder");
  CHECK(FaultOf(scratch / "folder").starts_with("folder: cannot read the file: Is a directory"));
  const std::string packed = Gzipped(kBif);
  std::string damaged = packed;
  damaged[damaged.size() - 6] ^= 1;  // In the checksum.
  CheckFaults("a",
              {
                  {" \n", ": the file is empty"},
                  {"\ndate,price\n", ":2: neither the extension nor the first word, 'date,price', tells the format"},
                  {std::string("n\0e\0t\0", 6), ": the file is not UTF-8 text"},
                  {packed.substr(0, packed.size() - 4), ":14: the gzip data is cut short"},
                  {damaged, ": the gzip data is damaged"},
              });
}

TEST_CASE("A small file that declares something huge is refused") {
  const auto with_parents = [](int count) {
    std::string text;
    std::string parents;
    for (int i = 0; i <= count; ++i) {
      text += fmt::format("variable v{} {{ type discrete [2] {{a, b}}; }} ", i);
      if (i > 0) parents += fmt::format(" v{}", i);
    }
    return text + "\nprobability (v0 |" + parents + ") { default 1 1; }";
  };
  const std::string past = ": there are more than the limit of ";
  CheckFaults("a.bif", {{with_parents(24), ":2" + past + "16777216 table entries that the file implies"},
                        {with_parents(70), ":2" + past + "134217728 table entries"}});
  CheckFaults("a.uai", {{"MARKOV 4000000000", ":1" + past + "1048576 nodes"},
                        {"MARKOV 1 4000000000", ":1" + past + "1048575 states of one node"},
                        {"MARKOV 9" + Repeated(" 1000000", 9), ":1" + past + "8388608 states in all"},
                        {"MARKOV 1 2 4000000000", ":1" + past + "8388608 tables"},
                        {"MARKOV 4 65536 65536 65536 65536 1 4 0 1 2 3 0", ":1" + past + "134217728 table entries"},
                        {"MARKOV 2 10000 10000 1 2 0 1 100000000", ":1: expected an entry of a table, but the file"}});
  const Scratch scratch;
  std::filesystem::resize_file(scratch.Write("a.bif", kBif), (1 << 29) + 1);
  CHECK(FaultOf(scratch / "a.bif").starts_with("a.bif: the file holds more than the limit of 512 MiB"));
}

TEST_CASE("A long chain, declared from its end, is read") {
  constexpr int kLength = 100000;
  std::string text;
  for (int i = 0; i < kLength; ++i) {
    text += fmt::format("variable v{0} {{ type discrete [1] {{a}}; }} probability (v{0} {1}) {{ table 1; }}\n", i,
                        i + 1 < kLength ? fmt::format("| v{}", i + 1) : "");
  }
  CHECK(Read("a.bif", text).tables.at(kLength - 2).scope == std::vector{kLength - 1, kLength - 2});
}

TEST_CASE("Names are found exactly, or else without case and spaces if that leaves no doubt") {
  const Network network{.nodes = {{"Smoker", {"Yes", "YES", "Été"}}, {"smoker", {}}, {"Cancer", {}}, {"Dyspnoea", {}}}};
  CHECK(network.NodeNamed("smoker") == 1);
  CHECK(network.NodeNamed(" CANCER\t") == 2);
  CHECK(network.StateNamed(0, "YES") == 1);
  CHECK(network.StateNamed(0, "e\u0301TÉ") == 2);
  CHECK_THROWS_WITH_AS(
      network.NodeNamed("dyspnea", {}),
      doctest::Contains("error: the network has no node 'dyspnea'\nfix: use one of the nearest names: 'Dyspnoea', "),
      QueryError);
  CHECK_THROWS_WITH_AS(network.StateNamed(0, "yes", {}),
                       "error: 'Smoker' has no state 'yes', and several differ from it only in case or spaces\n"
                       "fix: use one of these: 'Yes', 'YES', 'Été'",
                       QueryError);
  CHECK_THROWS_AS(network.StateNamed(4, "Yes"), IndexError);
}

}  // namespace
}  // namespace modelc
