#include <doctest/doctest.h>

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

constexpr const char* kPreamble = R"(#include <algorithm>
#include <modelc/csoft.hpp>
#include <optional>
#include <vector>
using namespace modelc;
)";

// After n readings that sum to s, a group's level has variance 1 / (1 + n) and mean s / (1 + n).
constexpr const char* kLevels =
    R"(void Model(const std::vector<int>& group, const std::vector<double>& y) {
  std::vector<double> level(1 + std::ranges::max(group));
  for (double& one : level) one = random(Gaussian(0, 1));
  for (std::size_t i = 0; i < y.size(); ++i) observe(Gaussian(level[group[i]], 1), y[i]);
  infer(level);
}
)";

class Folder : public testing::CommandFolder {
 public:
  explicit Folder(const char* command = "run") : CommandFolder(command) {
    WriteModel("levels.cpp", kLevels);
    Write("levels.csv", "group,y\nnorth,1\n=east,3\nnorth,2\nnorth,5\n");
  }

  /// The text starts on line 6.
  void WriteModel(const std::string& name, const std::string& text) const { Write(name, kPreamble + text); }
};

struct Expected {
  std::string name;
  std::string index;
  double mean;
  double variance;
};

void CheckCsv(const std::string& text, const std::vector<Expected>& expected) {
  INFO(text);
  const std::vector<Texts> rows = Rows(text);
  REQUIRE(rows.size() == expected.size() + 1);
  CHECK(rows[0] == Texts{"name", "index", "mean", "variance"});
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Texts& row = rows[i + 1];
    CHECK(row.at(0) == expected[i].name);
    CHECK(row.at(1) == expected[i].index);
    CHECK(std::abs(std::stod(row.at(2)) - expected[i].mean) < 1e-9);
    CHECK(std::abs(std::stod(row.at(3)) - expected[i].variance) < 1e-9);
  }
}

void CheckHolds(const std::string& text, const Texts& parts) {
  INFO(text);
  for (const std::string& part : parts) CHECK_MESSAGE(text.find(part) != std::string::npos, part);
}

TEST_CASE("A model runs on a table, and its results carry the table's names") {
  const Folder folder;
  CheckCsv(folder.Output({"levels.cpp", "--data", "levels.csv", "--format", "csv"}),
           {{"level", "'=east", 1.5, 0.5}, {"level", "north", 2, 0.25}});
  CHECK(folder.Output({"--data", "levels.csv", "levels.cpp"})
            .starts_with("name   index  mean  variance\n"
                         "level  =east  1.5   0.5\n"
                         "level  north  2     0.25\n"
                         "answer: exact, by "));
  const Result piped =
      folder.RunInShell(R"(cat levels.csv | "$@" >out)", {"levels.cpp", "--data", "-", "--format", "json"});
  const auto json = nlohmann::json::parse(piped.out);
  CHECK(json.at(0).at("index").at(0) == "=east");
  CHECK(json.at(1).at("line") == 10);
  CHECK(json.at(1).at("exact") == true);
}

TEST_CASE("A model runs on JSON, with missing values") {
  const Folder folder;
  folder.WriteModel("gaps.cpp", R"(void Model(const std::vector<std::optional<double>>& y, double noise) {
  double level = random(Gaussian(0, 1));
  for (const auto& reading : y) {
    if (reading) observe(Gaussian(level, noise), *reading);
  }
  infer(level);
})");
  folder.Write("y.json", R"({"y": [2, null, 6], "noise": 2})");
  CheckCsv(folder.Output({"gaps.cpp", "--data", "y.json", "--format", "csv"}), {{"level", "", 2, 0.5}});
}

TEST_CASE("Macros and folders of headers reach the model") {
  const Folder folder;
  folder.Write("prior.hpp", "constexpr double kMean = 3;\n");
  folder.WriteModel("prior.cpp",
                    "#include <prior.hpp>\nvoid Model() { double x = random(Gaussian(kMean, SPREAD)); infer(x); }");
  CheckCsv(folder.Output({"-I.", "-D", "SPREAD=4", "prior.cpp", "--format", "csv"}), {{"x", "", 3, 4}});
}

TEST_CASE("A seed fixes what sampling gives") {
  const Folder folder;
  const auto sample = [&](const char* seed) {
    return folder.Output({"levels.cpp", "--data", "levels.csv", "--algorithm", "Gibbs", "--seed", seed});
  };
  const std::string first = sample("1");
  CheckHolds(first, {"by Gibbs sampling"});
  CHECK(sample("1") == first);
}

TEST_CASE("A sampled model gives errors, quantiles, draws and a trace") {
  const std::string model =
      "void Model() {\nint n = 0;\nwhile (random(Bernoulli(0.5))) ++n;\ninfer(n);\n}\n";  // Mean 1 and variance 2.
  const Folder folder;
  folder.WriteModel("count.cpp", model);
  const auto rows = Rows(folder.Output({"count.cpp", "--samples", "8000", "--format", "csv", "--draws", "draws.csv"}));
  REQUIRE(rows.size() == 2);
  CHECK(rows[0] ==
        Texts{"name", "index", "mean", "variance", "error", "effective_samples", "q5", "q25", "q50", "q75", "q95"});
  CHECK(std::stod(rows[1][4]) == doctest::Approx(std::sqrt(2.0 / 8000)).scale(0).epsilon(0.1));
  CHECK(std::abs(std::stod(rows[1][2]) - 1) < 4 * std::stod(rows[1][4]));
  CHECK(rows[1][10] == "4");
  CHECK(Rows(*folder.Read("draws.csv")).size() == 8001);
  CheckRefusal(folder.Run({"count.cpp", "--draws", "count.cpp"}), 1, "error: cannot write count.cpp");

  const Folder explained("explain");
  explained.WriteModel("count.cpp", model);
  CHECK(explained.Output({"count.cpp"}).c_str() == doctest::Contains("count.cpp:8:8: sampled"));
}

TEST_CASE("A stream is filtered row by row, and a bad row has its line") {
  const Folder folder;
  folder.WriteModel("walk.cpp",
                    "void Model(const std::vector<double>& y) { double x = 0; for (double each : y) {"
                    " x += random(Gaussian(0, 1)); observe(Gaussian(x, 1), each); infer(x); } }");
  const Result result =
      folder.RunInShell(R"(printf 'Readings\r\nt;Y\r1;2\r;\r\n2;3,5\n3;x\r\n' | "$@" >out)", {"walk.cpp", "--stream"});
  const auto rows = Rows(result.out);
  REQUIRE(rows.size() == 3);
  CHECK(std::abs(std::stod(rows[2][2]) - 2.5) < 4 * std::stod(rows[2][4]));
  CheckHolds(result.err, {"standard input:6: column 2"});
}

TEST_CASE("A check gives scores, the evidence, simulations and the gap to samples") {
  const Folder folder("check");
  folder.WriteModel("one.cpp",
                    "void Model() { double x = random(Gaussian(0, 1)); observe(Gaussian(x, 1), 0.0); infer(x); }");
  // Both are the log density of N(0, 2) at 0.
  CheckHolds(folder.Output({"one.cpp", "--draws", "draws.csv"}),
             {"leave-one-out: -1.2", "log evidence: -1.26551", "100%", "belief propagation"});
  CHECK(Rows(*folder.Read("draws.csv")).size() == 401);
}

TEST_CASE("An output file appears whole or not at all") {
  const Folder folder;
  CHECK(folder.Output({"levels.cpp", "--data", "levels.csv", "--output", "results.csv"}) == "");
  const std::string results = folder.Read("results.csv").value();
  CheckCsv(results, {{"level", "'=east", 1.5, 0.5}, {"level", "north", 2, 0.25}});

  folder.Write("bad.csv", "group,y\nnorth,\n");
  CheckRefusal(folder.Run({"levels.cpp", "--data", "bad.csv", "--output", "results.csv"}), 1,
               "error: bad.csv:2: column 2, 'y': the value is empty");
  CHECK(folder.Read("results.csv") == results);
  CheckRefusal(folder.Run({"levels.cpp", "--data", "levels.csv", "--output", "./levels.csv"}), 1,
               "error: cannot write ./levels.csv: it is an input of this run");
  CheckRefusal(folder.Run({"levels.cpp", "--data", "levels.csv", "--output", "nowhere/results.csv"}), 1,
               "error: cannot write nowhere/results.csv: No such file or directory");
}

TEST_CASE("Ctrl-C ends a run with status 130 and no output") {
  const Folder folder;
  // The pipe opens once the program reads its data, so the signal comes in the midst of the run.
  const Result result = folder.RunInShell(R"(mkfifo data; env --default-signal=INT "$@" >out &
                                             timeout 120 sh -c "exec 3>data; kill -INT $!"; wait $!)",
                                          {"levels.cpp", "--data", "data", "--output", "results.csv"});
  CheckRefusal(result, 130, "interrupted\n");
  CHECK(!folder.Read("results.csv"));
}

TEST_CASE("Errors point into the model, and name the program's options") {
  const Folder folder;
  folder.WriteModel("typo.cpp", "void Model() { infer(nothing); }");
  const Result typo = folder.Run({"typo.cpp"});
  CHECK(typo.status == 1);
  CheckHolds(typo.err, {"typo.cpp:6:22: error: use of undeclared identifier 'nothing'", "^"});

  const Result no_data = folder.Run({"levels.cpp"});
  CHECK(no_data.status == 1);
  CheckHolds(no_data.err, {"levels.cpp:6:", "error: there is no data for 'group'", "^", "--data"});

  folder.WriteModel("positive.cpp", "void Model() { double x = random(Gaussian(0, 1)); constrain(x > 0); infer(x); }");
  const Result refused = folder.Run({"positive.cpp", "--algorithm", "bp"});
  CHECK(refused.status == 1);
  CheckHolds(refused.err, {"positive.cpp:6:", "--algorithm ep"});

  for (const Texts& options :
       {Texts{"--algorithm", "magic"}, {"--seed", "-1"}, {"--tolerance", "0"}, {"--same", "a"}}) {
    CheckRefusal(folder.Run({"levels.cpp", options[0], options[1]}), 2, "error: " + options[0]);
  }
  CheckHolds(folder.Output({"--help"}), {"Examples:\n  modelc run ", "130"});
}

TEST_CASE("A model is explained, with its data or without") {
  const Folder folder("explain");
  const Texts parts = {"# infer(level) at levels.cpp:10\n", "## Factor graph", "## Algorithm", "## Schedule",
                       "## Generated source"};
  CheckHolds(folder.Output({"levels.cpp", "--data", "levels.csv"}), parts);
  const Result made_up = folder.Run({"levels.cpp"});
  CHECK(made_up.status == 0);
  CheckHolds(made_up.out, parts);
  CheckHolds(made_up.err, {"the data is made up"});
  CheckHolds(folder.Output({"levels.cpp", "--data", "levels.csv", "--algorithm", "vmp", "--pass", "terms"}),
             {"## After terms"});
}

TEST_CASE("Settings hold beside data that is made up") {
  const Folder folder("explain");
  folder.WriteModel("sides.cpp", R"(void Model(const std::vector<double>& y, int side = 0) {
    const double left = random(Gaussian(y[0], 1)), right = random(Gaussian(0, 1));
    if (side == 0) infer(left); else infer(right);
  })");
  CHECK(folder.Run({"sides.cpp", "--set", "side=1"}).out.starts_with("# infer(right)"));
}

TEST_CASE("Each program is explained once, under the calls that it answers") {
  const Folder folder("explain");
  folder.WriteModel("parts.cpp", R"(void Model() {
  bool coin = random(Bernoulli(0.25));
  double x = random(Gaussian(0, 1));
  double y = random(Gaussian(x, 1));
  infer(x);
  infer(coin);
  infer(y);
})");
  const std::string text = folder.Output({"parts.cpp", "--pass", "model"});
  const std::size_t second = text.find("\n# infer(coin) at parts.cpp:11\n");
  REQUIRE(second != std::string::npos);
  CheckHolds(text.substr(0, second), {"# infer(x) at parts.cpp:10, infer(y) at parts.cpp:12\n", "Gaussian"});
  CheckHolds(text.substr(second), {"Bernoulli"});
}

TEST_CASE("An explanation says why its algorithm was chosen") {
  const Folder folder("explain");
  folder.WriteModel("truncated.cpp", R"(void Model() {
  double x = random(Gaussian(0, 1));
  constrain(x > 0);
  constrain(random(Gaussian(x, 1)) < 2);
  infer(x);
})");
  CheckHolds(folder.Output({"truncated.cpp"}), {"by expectation propagation", "the model is neither all discrete nor"});
  CheckHolds(folder.Output({"truncated.cpp", "--algorithm", "ep"}), {"why: it was asked for by name"});

  folder.WriteModel("wide.cpp", R"(void Model() {
  Vector shares = random(Dirichlet::Uniform(100));
  observe(Bernoulli(random(Discrete(shares)) < 50 ? 0.9 : 0.1), true);
  observe(Bernoulli(random(Discrete(shares)) < 2 ? 0.9 : 0.001), true);
  infer(shares);
})");
  CheckHolds(folder.Output({"wide.cpp"}),
             {"by the No-U-Turn sampler", "why: variational message passing gives a part of 'shares'"});
}

}  // namespace
}  // namespace modelc
