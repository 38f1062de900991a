// usage: test_exporter PATH MODEL

#include <map>
#include <modelc/modelc.hpp>
#include <optional>
#include <string>
#include <vector>

namespace {

using namespace modelc;

/// Readings of one level, some of them missing. Its names would break out of a comment, a string or an identifier.
void Level(const std::string& path) {
  const Range reading = Range(2).Named("errno");
  const auto prior = Observed(Gaussian(0, 1)).Named("\"\\\n#error ?\?/");
  const auto noise = Observed(1.0).Named("EOF */ stdin");
  const auto level = draw::Random(prior).Named("niveau é\n#include \"x\"\\");
  VariableArray<double> readings(reading);
  ForEach(reading, [&] { readings[reading] = draw::Gaussian(level, noise); });
  readings.Named("stdin").Observe(std::vector<std::optional<double>>{1.0, std::nullopt});
  InferenceEngine().Export({.name = "exported::Level",
                            .path = path,
                            .inputs = {{"prior", prior}, {"noise", noise}, {"readings", readings}},
                            .outputs = {{"level", level}, {"readings", readings}, {"twice", 2.0 * level}},
                            .evidence = true});
}

/// Measured differences between heights, which the data may join in a loop.
void Triangle(const std::string& path) {
  const Range point(2);
  const Range pair(1);
  const auto from = Observed(std::vector{0}, pair).Named("from");
  const auto to = Observed(std::vector{1}, pair).Named("to");
  const auto rise = Observed(std::vector{1.0}, pair).Named("rise");
  VariableArray<double> height(point);
  ForEach(point, [&] { height[point] = draw::Gaussian(0, 1); });
  ForEach(pair, [&] { draw::Gaussian(height[to[pair]] - height[from[pair]], 1).Observe(rise[pair]); });
  InferenceEngine({.tolerance = 1e-9})
      .Export({.name = "exported::Triangle",
               .path = path,
               .inputs = {{"points", point}, {"from", from}, {"to", to}, {"rise", rise}},
               .outputs = {{"height", height}}});
}

/// One throw, and witnesses who say whether it was a 0. Each is right with the same chance.
void Die(const std::string& path) {
  const Range witness(1);
  const auto prior = Observed(Discrete::Uniform(2));
  const auto trust = Observed(0.75);
  const auto said = Observed(std::vector{true}, witness);
  const auto face = draw::Random(prior).Named("face");
  ForEach(witness, [&] {
    If(face == 0, [&] { draw::Bernoulli(trust).Observe(said[witness]); }).Else([&] {
      draw::Bernoulli(1.0 - trust).Observe(said[witness]);
    });
  });
  InferenceEngine({.algorithm = Algorithm::kExpectationPropagation})
      .Export({.name = "exported::Die",
               .path = path,
               .inputs = {{"prior", prior}, {"trust", trust}, {"said", said}},
               .outputs = {{"face", face}},
               .states = 12});
}

/// A regression on two features.
void Line(const std::string& path) {
  const Range row(1);
  const auto x = Observed(std::vector{Vector{1, 0}}, row).Named("x");
  const auto y = Observed(std::vector{1.0}, row).Named("y");
  const auto prior = Observed(VectorGaussian(Vector::Zero(2), Matrix::Identity(2)));
  const auto weights = draw::Random(prior).Named("weights");
  ForEach(row, [&] { draw::Gaussian(InnerProduct(weights, x[row]), 1).Observe(y[row]); });
  InferenceEngine({.algorithm = Algorithm::kVariationalMessagePassing})
      .Export({.name = "exported::Line",
               .path = path,
               .inputs = {{"prior", prior}, {"x", x}, {"y", y}},
               .outputs = {{"weights", weights}}});
}

/// Coins with their own numbers of tosses, and their priors as constants.
void Coin(const std::string& path) {
  const Range coin(2);
  const auto priors = Observed(std::vector{Beta(1, 1), Beta(2, 3)}, coin);
  const auto tosses = Observed(std::vector{1, 1}, coin);
  const Range toss(tosses[coin]);
  const auto heads = Observed(std::vector<std::vector<bool>>{{true}, {false}}, coin, toss);
  VariableArray<double> bias(coin);
  ForEach(coin, [&] {
    bias[coin] = draw::Random(priors[coin]);
    ForEach(toss, [&] { draw::Bernoulli(bias[coin]).Observe(heads[coin][toss]); });
  });
  InferenceEngine({.algorithm = Algorithm::kGibbsSampling, .seed = 7})
      .Export({.name = "Coins",
               .path = path,
               .inputs = {{"tosses", tosses}, {"heads", heads}},
               .outputs = {{"bias", bias}, {"second", bias[1]}}});
}

/// A loop that elimination solves, a prediction that it cannot, and a second model.
void Apart(const std::string& path) {
  const auto chance = Observed(0.5);
  const auto a = draw::Bernoulli(chance);
  const auto b = draw::Bernoulli(0.5);
  const auto c = draw::Bernoulli(0.4);
  ConstrainTrue(a | b);
  ConstrainTrue(b | c);
  ConstrainTrue(a | c);
  const Variable<double> signal;
  If(a, [&] { signal.SetTo(draw::Gaussian(1, 1)); }).Else([&] { signal.SetTo(draw::Gaussian(-1, 1)); });
  const auto positive = draw::Gaussian(0, 1);
  ConstrainTrue(positive > 0.0);
  InferenceEngine({.lanes = 1})
      .Export({.name = "exported::Apart",
               .path = path,
               .inputs = {{"chance", chance}},
               .outputs = {{"a", a}, {"signal", signal}, {"b", b}, {"positive", positive}},
               .evidence = true});
}

/// Max-product gives the weights of generated code another meaning than they have in the other models.
void Best(const std::string& path) {
  const auto chance = Observed(0.5);
  const auto first = draw::Bernoulli(chance);
  ConstrainTrue(first | draw::Bernoulli(0.6));
  InferenceEngine({.algorithm = Algorithm::kMaxProduct, .lanes = 1})
      .Export({.name = "exported::Best", .path = path, .inputs = {{"chance", chance}}, .outputs = {{"first", first}}});
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string, void (*)(const std::string&)> models{
      {"level", Level}, {"triangle", Triangle}, {"die", Die},  {"line", Line},
      {"coin", Coin},   {"apart", Apart},       {"best", Best}};
  models.at(argv[2])(argv[1]);
}
