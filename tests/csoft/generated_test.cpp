#include <filesystem>

#include "generated_models.hpp"
#include "oracle.hpp"

using modelc::csoft::Input;

TEST_CASE("generated programs mean what they mean when they are sampled") {
  const std::vector<double> y{0.5, -0.3, 1.2, 0.6};
  const std::vector<int> g{2, 0, 1, 2};
  const std::vector<bool> f{true, false, false, true};
  modelc::csoft::Inputs inputs{{"y", Input(y)}, {"g", Input(g)}, {"f", Input(f)}};
  const std::string translation = modelc::csoft::Translate(
      GENERATED_MODELS, {.include_directories = {std::filesystem::path(__FILE__).parent_path()}});
  modelc::csoft::Program program(translation);
  modelc::csoft::Program sampler(translation, {.algorithm = modelc::Algorithm::kParticleFilter, .samples = 8000});
  for (int which = 0; which < kModels; ++which) {
    INFO("Model", which, " of ", GENERATED_MODELS);
    inputs["which"] = Input(which);
    std::vector<modelc::csoft::Series> results;
    CHECK_NOTHROW(results = program.Run(inputs));
    CHECK_MESSAGE(program.Sampling() == nullptr, (program.Sampling() != nullptr ? program.Sampling()->reason : ""));
    const auto estimates = modelc::csoft::Sample([&] { Model(which, y, g, f); }, 30'000);
    CheckAgainstOracle(results, estimates);
    CheckAgainstOracle(sampler.Run(inputs), estimates);
  }
}
