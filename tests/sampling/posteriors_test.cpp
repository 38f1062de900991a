// The models of benchmarks/posteriors, against the published draws of posteriordb.

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "models.hpp"

namespace modelc::csoft {
namespace {

using Json = nlohmann::ordered_json;

Input InputOf(const Parameter& parameter, const Json& data) {
  const Json& value = data.at(parameter.name == "order" ? "K"
                              : parameter.name == "x" && data.contains("X")
                                  ? "X"
                                  : parameter.name);  // NOLINT(readability-avoid-nested-conditional-operator)
  if (parameter.extents.empty()) return Input(value.get<int>());
  if (parameter.extents.size() == 2) return Input(value.get<std::vector<std::vector<double>>>());
  return parameter.element == Parameter::Element::kInt ? Input(value.get<std::vector<int>>())
                                                       : Input(value.get<std::vector<double>>());
}

void Check(const std::filesystem::path& model, const EngineOptions& options) {
  CAPTURE(model);
  const std::filesystem::path folder = std::filesystem::path(MODELC_SHARED_DIR) / "data" / "posteriors";
  if (!exists(folder)) {
    MESSAGE("Skipped: there is no ", folder.string());
    return;
  }
  const Json posterior = Json::parse(std::ifstream(folder / model.filename().replace_extension(".json")));
  Program program(Translate(model), options);
  Inputs inputs;
  for (const Parameter& parameter : program.Parameters())
    inputs[parameter.name] = InputOf(parameter, posterior.at("data"));
  const std::vector<Moments> answers = MomentsOf(program.Run(inputs));
  REQUIRE(answers.size() == posterior.at("reference").size());
  auto answer = answers.begin();
  for (const Json& truth : posterior.at("reference")) {
    const double deviation = truth.at("sd");
    CHECK(std::abs(answer->mean - truth.at("mean").get<double>()) < 0.1 * deviation);
    CHECK(std::abs(std::sqrt(answer++->variance) / deviation - 1) < 0.1);
  }
}

TEST_CASE("means are within 0.1 standard deviations, and those within 10%") {
  for (const auto& model : std::filesystem::directory_iterator(MODELC_SOURCE_DIR "/benchmarks/posteriors"))
    Check(model.path(), {});
}

TEST_CASE("so they are where the form that wins the sampler's trial keeps diverging") {
  Check(MODELC_SOURCE_DIR "/benchmarks/posteriors/poisson_gp.cpp",
        {.algorithm = Algorithm::kNoUTurnSampling, .seed = 5});
}

}  // namespace
}  // namespace modelc::csoft
