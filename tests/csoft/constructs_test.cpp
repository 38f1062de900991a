#include "constructs.hpp"

#include <filesystem>

#include "oracle.hpp"

using modelc::csoft::Input;

TEST_CASE("each construct means what it means when it is sampled") {
  const constructs::Data data{{0.5, -0.3, 1.2, 0.8, 2.0},       {0, 2, 1, 2, 0},
                              {true, false, true, true, false}, {{0.4, -1, 0.2}, {}, {1.5}, {0.3, 0.7}},
                              {1.0, std::nullopt, 0.4},         {"b", "a", "b", "c", "a"}};
  modelc::csoft::Inputs inputs{{"y", Input(data.y)},       {"group", Input(data.group)}, {"flag", Input(data.flag)},
                               {"rows", Input(data.rows)}, {"gappy", Input(data.gappy)}, {"name", Input(data.name)}};
  static const std::string kTranslation =
      modelc::csoft::Translate(std::filesystem::path(__FILE__).replace_filename("constructs.hpp"));
  modelc::csoft::Program program(kTranslation);
  modelc::csoft::Program sampler(kTranslation, {.algorithm = modelc::Algorithm::kParticleFilter, .samples = 16'000});
  for (std::size_t which = 0; which < constructs::Cases().size(); ++which) {
    const constructs::Case each = constructs::Cases()[which];
    SUBCASE(each.name) {
      inputs["which"] = Input(which);
      std::vector<modelc::csoft::Series> results;
      CHECK_NOTHROW(results = program.Run(inputs));
      CHECK_MESSAGE(program.Sampling() == nullptr, (program.Sampling() != nullptr ? program.Sampling()->reason : ""));
      const auto estimates = modelc::csoft::Sample([&] { each.model(data); }, 100'000);
      CheckAgainstOracle(results, estimates);
      CheckAgainstOracle(sampler.Run(inputs), estimates);
    }
  }
}
