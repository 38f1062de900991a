// Mistakes in data. After each, correct data gives the right answer from the same engine.

#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <modelc/modelc.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/mistakes.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// reading[n] ~ N(level[group[n]], noise[n]), with good data.
class Survey {
 public:
  Survey() {
    ForEach(k, [&] { level[k] = draw::Gaussian(0, 1); });
    ForEach(n, [&] {
      statement_ = NextLine();
      reading[n] = draw::Gaussian(level[group[n]], noise[n]);
    });
    ObserveGoodData();
  }

  /// `mistake`, on the line `where`, must raise an error there or at the statement that reads the data.
  template <typename Expected, typename Mistake>
  void CheckMistake(Location where, std::vector<std::string> words, const Mistake& mistake) {
    CheckError<Expected>({{where, statement_}, std::move(words)}, [&] {
      mistake();
      engine_.Infer<Gaussian>(level);
    });
    ObserveGoodData();
    CheckMarginals(InferFlat(engine_, level), {{1, 0.5, {}}, {3, 1.0 / 3, {}}}, kRounding);
  }

 protected:
  Range k = Range(2).Named("site");
  Range n = Range(3).Named("visit");
  VariableArray<int> group = Data<int>(n).Named("group");
  VariableArray<double> noise = Data<double>(n).Named("noise");
  VariableArray<double> level = VariableArray<double>(k).Named("level");
  VariableArray<double> reading = VariableArray<double>(n).Named("reading");

 private:
  void ObserveGoodData() const {
    n.Resize(3);
    group.Observe(std::vector{0, 1, 1});
    noise.Observe(std::vector{1.0, 1.0, 1.0});
    reading.Observe(std::vector{2.0, 4.0, 5.0});
  }

  Location statement_;
  InferenceEngine engine_;
};

TEST_CASE_FIXTURE(Survey, "Data has the wrong size") {
  const Location shorter = NextLine();
  const auto too_few = [&] { reading.Observe(std::vector{1.0, 2.0}); };
  CheckMistake<SizeError>(shorter, {"reading", "visit", "2", "3"}, too_few);
  const Location longer = NextLine();
  const auto too_many = [&] { group.Observe(std::vector{0, 0, 0, 0}); };
  CheckMistake<SizeError>(longer, {"group", "visit", "4", "3"}, too_many);
}

TEST_CASE_FIXTURE(Survey, "A range is given a negative size") {
  const Location where = NextLine();
  const auto mistake = [&] { n.Resize(-7); };
  CheckMistake<SizeError>(where, {"visit", "-7"}, mistake);
}

TEST_CASE_FIXTURE(Survey, "An observed index is out of range") {
  for (const int index : {2, -1, std::numeric_limits<int>::max(), std::numeric_limits<int>::min()}) {
    const Location where = NextLine();
    const auto mistake = [&] { group.Observe(std::vector{0, 1, index}); };
    CheckMistake<IndexError>(where, {"level", "group", std::to_string(index)}, mistake);
  }
}

TEST_CASE_FIXTURE(Survey, "A reading is NaN or infinite") {
  for (const double value : {kNan, kInfinity}) {
    const Location where = NextLine();
    const auto mistake = [&] { reading.Observe(std::vector{1.0, value, 2.0}); };
    CheckMistake<ValueError>(where, {"reading", "[1]"}, mistake);
  }
}

TEST_CASE_FIXTURE(Survey, "A variance is negative or NaN") {
  for (const double value : {-0.5, kNan}) {
    const Location where = NextLine();
    const auto mistake = [&] { noise.Observe(std::vector{1.0, 1.0, value}); };
    CheckMistake<ValueError>(where, {"noise"}, mistake);
  }
}

TEST_CASE_FIXTURE(Survey, "An index is missing") {
  const Location where = NextLine();
  const auto mistake = [&] { group.Observe(std::vector<std::optional<int>>{0, std::nullopt, 1}); };
  CheckMistake<ValueError>(where, {"group"}, mistake);
}

TEST_CASE("A row of a jagged array has the wrong size") {
  InferenceEngine engine;
  const Range row(2);
  const Range item(Observed(std::vector{1, 2}, row)[row]);
  const Variable<double> mean = draw::Gaussian(0, 1);
  const auto score = VariableArray<double, 2>(row, item).Named("score");
  ForEach(row, [&] { ForEach(item, [&] { score[row][item] = draw::Gaussian(mean, 1); }); });
  Wording wording{{}, {"score"}};
  CheckError<SizeError>(wording, [&] {
    wording.places = {NextLine()};
    score.Observe(Nested<double, 2>{{1, 2}, {3}});  // The total is right.
    engine.Infer<Gaussian>(mean);
  });
  score.Observe(Nested<double, 2>{{1}, {2, 3}});
  CheckGaussian(engine.Infer<Gaussian>(mean), 1.5, 0.25);
}

TEST_CASE("An offset runs off the start of a chain") {
  InferenceEngine engine;
  const Range t(3);
  const auto level = VariableArray<double>(t).Named("level");
  const Location statement = NextLine();
  ForEach(t, [&] { level[t] = draw::Gaussian(level[t - 1], 1); });
  CheckError<IndexError>({{statement}, {"level", "-1"}}, [&] { engine.Infer<Gaussian>(level); });
  CheckUsable(engine);
}

TEST_CASE("A random index has more values than its array") {
  InferenceEngine engine;
  const Range k(2);
  const auto centre = Observed(std::vector{0.0, 1.0}, k).Named("centre");
  const Variable<int> z = draw::Discrete({0.2, 0.3, 0.5});
  Wording wording{{}, {"centre"}};
  CheckError<IndexError>(wording, [&] {
    wording.places = {NextLine()};
    engine.Infer<Gaussian>(draw::Gaussian(centre[z], 1));
  });
  CheckUsable(engine);
}

TEST_CASE("Probabilities in the data are outside their domain") {
  InferenceEngine engine;
  const Variable<double> rate = Observed(1.5).Named("rate");
  const Location flip = NextLine();
  const Variable<bool> coin = draw::Bernoulli(rate);
  CheckError<ValueError>({{flip}, {"rate", "1.5"}}, [&] { engine.Infer<Bernoulli>(coin); });
  rate.Observe(0.25);
  CheckClose(engine.Infer<Bernoulli>(coin).ProbTrue(), 0.25);

  const Range k(2);
  const auto share = Data<double>(k).Named("share");
  const Location roll = NextLine();
  const Variable<int> die = draw::Discrete(share);
  for (const auto& wrong : Nested<double, 2>{{0.2, 0.2}, {1.5, -0.5}, {0, 0}}) {
    share.Observe(wrong);
    CheckError<ValueError>({{roll}, {"share"}}, [&] { engine.Infer<Discrete>(die); });
  }
  share.Observe(std::vector{0.4, 0.6});
  CheckClose(engine.Infer<Discrete>(die)[1], 0.6);
}

TEST_CASE("A function of data gives a negative variance") {
  InferenceEngine engine;
  const Variable<double> size = Observed(0.5).Named("size");
  const Location statement = NextLine();
  const Variable<double> x = draw::Gaussian(0, Logistic(size) - 0.75);
  CheckError<ValueError>({{statement}, {"variance", "size"}}, [&] { engine.Infer<Gaussian>(x); });
  size.Observe(std::log(4.0));
  CheckGaussian(engine.Infer<Gaussian>(x), 0, 0.05);
}

TEST_CASE("A literal variance is negative") {
  InferenceEngine engine;
  Wording wording{{}, {"variance", "-2"}};
  CheckError<ValueError>(wording, [&] {
    wording.places = {NextLine()};
    engine.Infer<Gaussian>(draw::Gaussian(0, -2));
  });
  CheckUsable(engine);
}

}  // namespace
}  // namespace modelc::test
