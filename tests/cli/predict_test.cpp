// Saving and predicting, and the options that let a ready model read any table. docs/ready-models.md runs each model.

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "command_folder.hpp"

namespace modelc::testing {
namespace {

constexpr const char* kOwnModel = R"(// modelc: names who
#include <algorithm>
#include <modelc/csoft.hpp>
using namespace modelc;
void Model(const std::vector<int>& who, const std::vector<std::vector<double>>& x, double noise = 9) {
  std::vector<double> level(1 + std::ranges::max(who));
  for (double& each : level) each = random(Gaussian(0, 1));
  for (std::size_t n = 0; n < x.size(); ++n) observe(Gaussian(level[who[n]], noise), x[n][0] - x[n][1]);
  infer(level);
}
void Predict(const std::vector<double>& level_mean, const std::vector<int>& who, double noise = 9) {
  for (const int each : who) infer(each < std::ssize(level_mean) ? level_mean[each] : -noise);
})";

/// A file of the first version of the format.
constexpr const char* kRatingsVersion1 = R"({"modelc": {"version": 1, "model": "ratings", "numbers": [],
  "columns": {"first": ["home"]}, "names": [{"parameters": ["first", "second"], "names": ["Zed", "7"]}]},
  "skill_mean": [1.5, -0.5], "skill_variance": [0.5, 1.5], "draw_margin_mean": 1})";

void CheckMeans(const std::string& csv, const Texts& indices, const std::vector<double>& means) {
  INFO(csv);
  const std::vector<Texts> rows = Rows(csv);
  REQUIRE(rows.size() == means.size() + 1);
  for (std::size_t i = 0; i < means.size(); ++i) {
    CHECK(rows[i + 1].at(1) == indices[i]);
    CHECK(std::abs(std::stod(rows[i + 1].at(2)) - means[i]) < 1e-9);
  }
}

TEST_CASE("What is saved keeps names, columns and settings for new rows") {
  const CommandFolder folder("run");
  folder.Write("own.cpp", kOwnModel);
  folder.Write("old.csv", "Staff Number,out,in\n1000,1,7\n20,1,3\n1000,0,3\n");
  folder.Write("new.csv", "staff number\n1000\n5\n20\n");
  const Texts run = {"own.cpp", "--data",  "old.csv", "--column", "who=staff_number", "--column", "x=in,out",
                     "--set",   "noise=1", "--save",  "saved",    "--format",         "csv"};
  CheckMeans(folder.Output(run), {"20", "1000"}, {1, 3});
  const auto predict = [&](const std::string& more) {
    return folder.RunInShell(R"("$1" predict own.cpp --load saved --data new.csv --format csv >out )" + more, {});
  };
  CheckMeans(predict("").out, {"0", "1", "2"}, {3, -1, 1});
  CheckMeans(predict("--set noise=4").out, {"0", "1", "2"}, {3, -4, 1});
  // As many rows as there are names do not take those names.
  folder.Write("new.csv", "staff number\n1000\n20\n");
  CheckMeans(predict("").out, {"0", "1"}, {3, 1});
  const Result explained =
      folder.RunInShell(R"("$1" explain own.cpp --data old.csv --column who=staff_number --column x=in,out >out)", {});
  CHECK(explained.out.starts_with("# infer(level)"));
  CheckRefusal(predict("--output saved"), 1, "error: --output and --load name one file");
  CheckRefusal(predict("--set noise=1,000"), 1, "error: --set noise: the comma in '1,000' may be a decimal mark");

  const auto refuse = [&](const char* option, const char* value, int status, const char* message) {
    CheckRefusal(folder.Run({"own.cpp", "--data", "old.csv", option, value}), status, message);
  };
  refuse("--set", "nois=1", 1, "error: --set names 'nois', which is no parameter of the model\nfix: use one of these");
  refuse("--set", "noise", 2, "error: --set: it takes NAME=VALUE");
  refuse("--column", "who=in,out", 1, "error: --column gives 'who' 2 columns");
  refuse("--column", "x=in,in", 1, "error: the column 'in' would be read twice");
  folder.Write("own.cpp", "// modelc: show x[\n");
  refuse("--seed", "1", 1, "error: own.cpp:1: '// modelc: show x[' is no directive");
}

TEST_CASE("Saved names keep their numbers when the directives change, or else there is a warning") {
  const CommandFolder folder("predict");
  folder.Write("new.csv", "who\nZed\nAnn\nMo\n");
  const auto predict = [&](const char* directive, const char* parameters) {
    folder.Write("own.cpp", directive + std::string(std::strchr(kOwnModel, '\n')));
    folder.Write("saved",
                 fmt::format(R"({{"level_mean": [1, 3], "modelc": {{"version": 1, "model": "own", "numbers": [],
      "columns": {{}}, "names": [{{"parameters": [{}], "names": ["Mo", "Zed"]}}]}}}})",
                             parameters));
    return folder.Run({"own.cpp", "--load", "saved", "--data", "new.csv", "--format", "csv"});
  };
  CheckMeans(predict("// modelc: names who", R"("who", "whom")").out, {"0", "1", "2"}, {3, -9, 1});
  CheckMeans(predict("// modelc: names whom who", R"("whom")").out, {"0", "1", "2"}, {3, -9, 1});
  for (const char* directive : {"", "// modelc: names who"})
    CHECK(predict(directive, R"("whom")").err.starts_with("warning: the names in 'who' are numbered afresh"));
  CHECK(predict("// modelc: unsaved-names who", R"("whom")").err == "");
}

TEST_CASE("Directives count however an editor has saved them") {
  const CommandFolder folder("run");
  folder.Write("old.csv", "who,x1,x2\n1000,7,1\n20,3,1\n1000,3,0\n");
  const std::string rest = std::strchr(kOwnModel, '\n') + 1;
  for (const char* start : {"\ufeff// modelc: names who\r\n", "// A title.\r\t//modelc:names who, whom  // Staff.\r"}) {
    folder.Write("own.cpp", start + rest);
    CheckMeans(folder.Output({"own.cpp", "--data", "old.csv", "--set", "noise=1", "--format", "csv"}), {"20", "1000"},
               {1, 3});
  }
}

TEST_CASE("An empty row is saved, and a file that no longer suits the model is refused") {
  const CommandFolder folder("run");
  folder.Write("rows.cpp", R"(#include <modelc/csoft.hpp>
using namespace modelc;
void Model() {
  std::vector<std::vector<double>> x = {{random(Gaussian(1, 1))}, {}, {random(Gaussian(5, 1))}};
  infer(x);
}
void Predict(const std::vector<std::vector<double>>& x_mean) { infer(x_mean[2][0] + x_mean[1].size()); })");
  folder.Output({"rows.cpp", "--save", "saved"});
  const auto predict = [&] { return folder.RunInShell(R"("$1" predict rows.cpp --load saved --format csv >out)", {}); };
  CheckMeans(predict().out, {""}, {5});
  folder.Write(
      "saved",
      R"({"modelc": {"version": 1, "model": "rows", "numbers": [], "columns": {}, "names": []}, "x_mean": [1]})");
  CheckRefusal(predict(), 1, "error: saved: 'x_mean' does not suit the type");
  CHECK(folder.Run({"rows.cpp", "--save", "rows.cpp"}).err.ends_with("fix: give --save another name\n"));
}

TEST_CASE("A regression on many groups learns each one's effect, and predicts with its correlations") {
  constexpr int kGroups = 70;
  const CommandFolder folder("run");
  // y is 3 x, plus 1 in the odd groups and less 1 in the even ones, plus or less 0.1.
  std::string rows = "x,group,y\n";
  for (int group = 0; group < kGroups; ++group) {
    for (int row = 0; row < 40; ++row)
      rows += fmt::format("{},{},{}\n", row % 2, group,
                          3 * (row % 2) + (group % 2 == 0 ? -1 : 1) + (row < 20 ? 0.1 : -0.1));
  }
  folder.Write("rows.csv", rows);
  const auto learned = Rows(folder.Output({"linear_regression", "--data", "rows.csv", "--format", "csv"}));
  CHECK(std::stod(learned.at(1).at(2)) == doctest::Approx(3).epsilon(1e-3));
  CHECK(std::stod(learned.at(1).at(3)) == doctest::Approx(0.01 / (2800 * 0.25)).epsilon(0.05).scale(0));
  CHECK(std::stod(learned.at(3).at(2)) == doctest::Approx(-1).epsilon(1e-3));
  CHECK(std::stod(learned.at(3).at(3)) == doctest::Approx(0.01 / 40 * 69 / 70).epsilon(0.05).scale(0));

  // Weight j has the mean j and the variance 2, and any two the covariance 1. The slope and the intercept come first.
  nlohmann::json saved = nlohmann::json::parse(R"({"noise_mean": 3, "x_centre_mean": [0], "x_spread_mean": [1],
    "y_centre_mean": 0, "y_spread_mean": 1, "modelc": {"version": 1, "model": "linear_regression", "numbers": [],
    "columns": {}, "names": [{"parameters": ["group"], "names": []}]}})");
  for (int j = 0; j < kGroups + 2; ++j) {
    saved["weights_mean"][j] = j;
    for (int k = 0; k < kGroups + 2; ++k) saved["weights_covariance"][j][k] = j == k ? 2 : 1;
    if (j < kGroups) saved["modelc"]["names"][0]["names"][j] = std::to_string(j);
  }
  folder.Write("saved", saved.dump());
  folder.Write("new.csv", "x,group\n2,5\n2,new\n");
  const Result result =
      folder.RunInShell(R"("$1" predict linear_regression --load saved --data new.csv --format csv >out)", {});
  CheckMeans(result.out, {"0", "1"}, {1 + 7, 1});
  CHECK(std::stod(Rows(result.out).at(1).at(3)) == doctest::Approx(4 * 4 + 6 + 3));
  CHECK(std::stod(Rows(result.out).at(2).at(3)) == doctest::Approx(3 * 3 + 5 + 3 + 1));
}

TEST_CASE("Of variants with no failure, each is the best in proportion to one more than its successes") {
  const CommandFolder folder("run");
  for (const int count : {1, 4}) {
    std::string rows = "variant,successes,trials\n";
    for (int variant = 0; variant < count; ++variant) rows += fmt::format("{0},{0},{0}\n", variant);
    folder.Write("rows.csv", rows);
    const auto results = Rows(folder.Output({"ab_test", "--data", "rows.csv", "--format", "csv"}));
    for (int variant = 0; variant < count; ++variant)
      CHECK(std::abs(std::stod(results.at(1 + count + variant).at(2)) - (variant + 1.0) / (count * (count + 1) / 2.0)) <
            0.01);
  }
}

TEST_CASE("Each version of the saved format opens, and a later one is refused") {
  const CommandFolder folder("predict");
  folder.Write("games.csv", "home,second\nZed,7\nnew,7\n");
  const auto predict = [&](const std::string& saved, const char* model = "ratings") {
    folder.Write("saved.json", saved);
    return folder.Run({model, "--load", "saved.json", "--data", "games.csv", "--format", "csv"});
  };
  // The leads are N(2, 4) and N(0.5, 4.5), and the margin is 1.
  const auto above = [](double mean, double variance) { return std::erfc(-mean / std::sqrt(2 * variance)) / 2; };
  CheckMeans(predict(kRatingsVersion1).out, {"0", "1", "0", "1", "0", "1"},
             {above(1, 4), above(-0.5, 4.5), above(3, 4) - above(1, 4), above(1.5, 4.5) - above(-0.5, 4.5),
              above(-3, 4), above(-1.5, 4.5)});

  CheckRefusal(predict(R"({"modelc": {"version": 2}})"), 1, "error: saved.json: it has version 2 of the format");
  CheckRefusal(predict(std::string(kRatingsVersion1, 150)), 1, "error: saved.json: it is damaged");
  CheckRefusal(predict(R"({"skill_mean": [1]})"), 1, "error: saved.json: it is damaged, or was not written by --save");
  CheckRefusal(predict(kRatingsVersion1, "ratings_through_time"), 1,
               "error: saved.json: it was learned by the model 'ratings', not 'ratings_through_time'");
  CheckRefusal(predict(kRatingsVersion1, "rating"), 1, "error: there is no file or ready model 'rating'");
}

}  // namespace
}  // namespace modelc::testing
