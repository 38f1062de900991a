#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <functional>
#include <modelc/modelc.hpp>
#include <numbers>

#include "command_folder.hpp"

namespace modelc {
namespace {

using testing::Result;
using testing::Rows;
using testing::Texts;

constexpr std::string_view kMpirun = MODELC_MPIRUN;

std::string Mpirun(int ranks) {
  return fmt::format(
      "timeout 100 {} -q --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader -n {}",
      kMpirun, ranks);
}

int Count(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

struct Folder : testing::CommandFolder {
  Folder() : CommandFolder("run") {}

  void WriteModel(const std::string& text) const {
    Write("model.cpp",
          "#include <algorithm>\n#include <modelc/csoft.hpp>\n#include <optional>\n#include <vector>\n"
          "using namespace modelc;\nusing std::vector;\n" +
              text);
  }
  void WriteData(std::string text, int rows, const std::function<std::string(int)>& row) const {
    for (int i = 0; i < rows; ++i) text += "\n" + row(i);
    Write("data.csv", text + "\n");
  }
  Result RunOn(int ranks, Texts arguments = {}) const {
    arguments.insert(arguments.begin(), {"model.cpp", "--data", "data.csv", "--format", "csv"});
    return RunInShell(fmt::format(R"({} "$@" >out)", ranks > 1 ? Mpirun(ranks) : ""), arguments);
  }

  void CheckAsOneProcess(std::initializer_list<int> rank_counts, const Texts& arguments) const {
    const Result alone = RunOn(1, arguments);
    REQUIRE_MESSAGE(alone.status == 0, alone.err);
    const std::vector<Texts> expected = Rows(alone.out);
    for (const int ranks : rank_counts) {
      const Result result = RunOn(ranks, arguments);
      CHECK(result.err == alone.err);
      const std::vector<Texts> rows = Rows(result.out);
      REQUIRE(rows.size() == expected.size());
      for (std::size_t i = 1; i < rows.size(); ++i) {
        CHECK(Texts{rows[i][0], rows[i][1]} == Texts{expected[i][0], expected[i][1]});
        const double variance = std::stod(expected[i][3]);
        CHECK(std::abs(std::stod(rows[i][2]) - std::stod(expected[i][2])) <= 1e-4 * std::sqrt(variance) + 1e-9);
        CHECK(std::abs(std::stod(rows[i][3]) - variance) <= 1e-4 * variance + 1e-9);
      }
    }
  }

  void CheckOneError(const Result& result, const std::string& message) const {
    CHECK(result.status == 1);
    CHECK(result.out == "");
    CHECK(Count(result.err, "error:") == 1);
    CHECK_MESSAGE(Count(result.err, message) == 1, result.err);
  }

  Rng rng{1};
};

TEST_CASE("Ranks need Open MPI" * doctest::skip(!kMpirun.empty())) { MESSAGE("Skipped: there is no Open MPI"); }

TEST_SUITE("ranks" * doctest::skip(kMpirun.empty())) {
  TEST_CASE_FIXTURE(Folder, "Ranks rate named players, some of whom only the last part has") {
    WriteModel(R"(void Model(const vector<int>& winner, const vector<int>& loser) {
      vector<double> skill(1 + std::max(std::ranges::max(winner), std::ranges::max(loser)));
      for (double& each : skill) each = random(Gaussian(0, 25));
      for (std::size_t game = 0; game < winner.size(); ++game)
        constrain(random(Gaussian(skill[winner[game]] - skill[loser[game]], 2)) > 0);
      infer(skill);
    })");
    WriteData("winner,loser", 12'000, [&](int row) {
      const std::uint64_t players = 4 + row / 1000;
      const std::uint64_t one = rng() % players;
      return fmt::format("P{},P{}", one, (one + 1 + rng() % (players - 1)) % players);
    });
    CheckAsOneProcess({2, 3}, {"--algorithm", "ep"});
  }

  TEST_CASE_FIXTURE(Folder, "Ranks fit a regression with a hierarchy, and know what is computed from all the rows") {
    WriteModel(R"(void Model(const vector<int>& group, const vector<double>& y) {
      int groups = 0;
      double total = 0;
      for (int each : group) groups = std::max(groups, each + 1);
      for (double each : y) total += each;
      const double centre = random(Gaussian(0, 9)), a = random(Gaussian(0, 1)), trend = random(Gaussian(0, 1));
      vector<double> level(groups), fit(y.size());
      for (double& each : level) each = random(Gaussian(centre, 1));
      for (std::size_t n = 0; n < y.size(); ++n) {
        fit[n] = a + centre + level[group[n]] + trend * n / y.size();
        observe(Gaussian(fit[n], 1), y[n] - total / y.size());
      }
      infer(centre), infer(level), infer(trend), infer(fit);
    })");
    WriteData("group,y", 600,
              [&](int row) { return fmt::format("{},{}", row / 100, std::floor(row / 100.0) + rng.Normal()); });
    CheckAsOneProcess({2}, {"--algorithm", "ep"});
  }

  TEST_CASE_FIXTURE(Folder, "Ranks fit a mixture whose rows are sorted, and give each row's component in order") {
    WriteModel(R"(void Model(const vector<double>& x) {
      vector<double> mean(4);
      for (double& each : mean) each = random(Gaussian(0, 100));
      const double precision = random(Gamma::FromShapeAndRate(2, 2));
      const Vector weights = random(Dirichlet::Uniform(4));
      vector<int> z(x.size());
      for (std::size_t n = 0; n < x.size(); ++n) {
        z[n] = random(Discrete(weights));
        observe(Gaussian::FromMeanAndPrecision(mean[z[n]], precision), x[n]);
      }
      infer(mean), infer(precision), infer(z);
    })");
    WriteData("x", 800, [&](int row) { return fmt::to_string(std::floor(row / 200.0) * 8 + rng.Normal()); });
    CheckAsOneProcess({3}, {"--algorithm", "vmp"});
  }

  TEST_CASE_FIXTURE(Folder, "Ranks find the true labels of a crowd") {
    WriteModel(R"(void Model(const vector<int>& item, const vector<int>& worker, const vector<bool>& label) {
      vector<bool> truth(1 + std::ranges::max(item));
      for (std::size_t i = 0; i < truth.size(); ++i) truth[i] = random(Bernoulli(0.5));
      vector<double> hit(1 + std::ranges::max(worker)), alarm(hit.size());
      for (double& each : hit) each = random(Beta(3, 1));
      for (double& each : alarm) each = random(Beta(1, 3));
      for (std::size_t n = 0; n < item.size(); ++n) {
        if (truth[item[n]]) observe(Bernoulli(hit[worker[n]]), label[n]);
        else observe(Bernoulli(alarm[worker[n]]), label[n]);
      }
      infer(truth), infer(hit);
    })");
    WriteData("item,worker,label", 400, [&](int row) {
      return fmt::format("{},{},{}", row % 50, row / 50, (row % 2 == 0) == (rng.Uniform() < 0.75));
    });
    CheckAsOneProcess({2}, {"--algorithm", "vmp"});
  }

  TEST_CASE_FIXTURE(Folder, "Each row is read once, wherever the parts are cut") {
    WriteModel(
        R"(void Model(const vector<std::optional<double>>& y, const vector<std::optional<int>>& name, int scale) {
      for (std::size_t n = 0; n < y.size(); ++n) infer(scale * y[n].value_or(-1) + name[n].value_or(9));
    })");
    const std::string lines(40, '\n');
    Write("data.csv", "Title\r\ny;name;scale;note\r\n1,500;b;2;\"a" + lines + "7;c;;\"\r\n;;;\r\n;;;\r\n2,25;a;;\r\n");
    const Result result = RunOn(3);
    std::vector<double> means;
    for (const Texts& row : Rows(result.out.substr(result.out.find('\n') + 1))) means.push_back(std::stod(row[2]));
    CHECK(means == std::vector<double>{4, 7, 7, 4.5});
    CHECK(Count(result.err, "data.csv:44: empty rows") == 1);

    WriteData("y,name,scale", 90, [](int row) { return row == 80 ? "oops,a,1" : "1,a,1"; });
    CheckOneError(RunOn(3), "data.csv:82: column 1, 'y': 'oops' is not a number");
  }

  TEST_CASE_FIXTURE(Folder, "A model that ties its rows together is refused") {
    WriteModel(R"(void Model(const vector<double>& x, int kind) {
      double level = random(Gaussian(0, 1));
      for (std::size_t n = 0; kind == 0 && n < x.size(); ++n) observe(Gaussian(level = random(Gaussian(level, 1)), 1), x[n]);
      for (std::size_t n = 1; kind == 1 && n < x.size(); ++n) observe(Gaussian(level * x[n - 1], 1), x[n]);
      infer(level);
    })");
    WriteData("x,kind", 300, [](int) { return "1,0"; });
    CheckOneError(RunOn(2), "cannot be split between ranks: each row hands a random value on to the next");
    WriteData("x,kind", 300, [](int) { return "1,1"; });
    CheckOneError(RunOn(2), "cannot be split between ranks: this needs 'x' in a row that another rank may have");
  }

  TEST_CASE_FIXTURE(Folder, "Ranks train through the API") {
    const std::string self = std::filesystem::read_symlink("/proc/self/exe");
    const Result result = RunInShell(Mpirun(3) + R"( "$3" --no-skip --test-case='On each rank' >out)", {self});
    CHECK_MESSAGE(result.status == 0, result.out);
    CHECK(Count(result.out, "SUCCESS") == 3);
  }
}

TEST_CASE("On each rank" * doctest::skip()) {
  // The readings are 0 to 11, in two batches on each rank.
  const Ranks ranks = Ranks::World();
  REQUIRE(ranks.Count() == 3);
  const Shared<Gaussian> mean(Gaussian(0, 4));
  const Range n(2);
  const VariableArray<double> x(n);
  ForEach(n, [&] { x[n] = draw::Gaussian(mean, 1); });
  mean.Named("mean");
  const auto load = [&](int batch) {
    const auto first = static_cast<double>(ranks.ShareOf(12).first) + 2 * batch;
    x.Observe(std::vector{first, first + 1});
  };
  InferenceEngine engine;
  const BatchReport report = TrainInBatches(engine, 2, load, {mean}, {.log_evidence = true, .ranks = ranks});
  CHECK(mean.Posterior().Mean() == doctest::Approx(66 / 12.25));
  CHECK(mean.Posterior().Variance() == doctest::Approx(1 / 12.25));
  CHECK(report.log_evidence.value() ==
        doctest::Approx((66 * 66 / 12.25 - 506 - std::log(4 * 12.25) - 12 * std::log(2 * std::numbers::pi)) / 2));
  const std::vector<Gaussian> all = ranks.Gather(std::vector{Gaussian(ranks.Rank(), 1)});
  CHECK(all == (ranks.Rank() == 0 ? std::vector<Gaussian>{{0, 1}, {1, 1}, {2, 1}} : std::vector<Gaussian>()));

  // The first call ends after one round, and the second goes on from there.
  InferenceEngine resuming({.checkpoint = "state", .checkpoint_seconds = 0});
  CHECK_THROWS_AS(TrainInBatches(resuming, 2, load, {mean}, {.max_rounds = 1, .ranks = ranks}), ConvergenceError);
  CHECK(TrainInBatches(resuming, 2, load, {mean}, {.max_rounds = 1, .ranks = ranks}).rounds == 2);
  CHECK(mean.Posterior().Mean() == doctest::Approx(66 / 12.25));

  // The weights are too far apart for probabilities, so no answer is better than that of whichever rank is first.
  const Shared<Bernoulli> coin(Bernoulli(0.5));
  const Variable<double> weight = Observed(std::array{1.0, -1000.0, 2000.0}.at(ranks.Rank()));
  If(coin, [&] { AddLogWeight(weight); });
  CHECK_THROWS_WITH_AS(TrainInBatches(engine, 1, [](int) {}, {coin}, {.ranks = ranks}),
                       doctest::Contains("one rank's rows rule out a value"), ConvergenceError);

  const auto faulty = [&](int batch) { ranks.Rank() == 2 ? throw FileError({}, "no data", "add it") : load(batch); };
  CHECK_THROWS_WITH_AS(TrainInBatches(engine, 2, faulty, {mean}, {.ranks = ranks}), doctest::Contains("no data"),
                       FileError);
  mean.SetPrior(Gaussian(ranks.Rank(), 4));
  CHECK_THROWS_WITH_AS(TrainInBatches(engine, 2, load, {mean}, {.ranks = ranks}),
                       doctest::Contains("'mean' does not have the same size and prior on every rank"), SizeError);
  if (ranks.Rank() > 0) CHECK_THROWS_WITH(ranks.Max(0), doctest::Contains("rank 0 has ended"));
}

}  // namespace
}  // namespace modelc
