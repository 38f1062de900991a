// usage: football_exporter PATH

#include "football/model.hpp"

int main(int /*argc*/, char** argv) {
  const football::Model model(1, {});
  modelc::InferenceEngine({.tolerance = 1e-4})
      .Export({.name = "ExportedFootball",
               .path = argv[1],
               .inputs = {{"teams", model.team},
                          {"home", model.home},
                          {"away", model.away},
                          {"outcome", model.outcome},
                          {"hosted", model.hosted}},
               .outputs = {{"skill", model.skill}}});
}
