#include "cli/check_command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "cli/model_results.hpp"
#include "cli/output_file.hpp"
#include "cli/progress.hpp"

namespace modelc::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// The share of the observations that lie within the middle 90% of their simulations.
std::string Covered(const std::vector<const CheckedObservation*>& all,
                    std::vector<double> CheckedObservation::* simulated) {
  double inside = 0;
  for (const CheckedObservation* each : all) {
    std::vector<double> values = each->*simulated;
    if (values.empty()) return "";
    std::ranges::sort(values);
    inside += values[values.size() / 20] <= each->value && each->value <= values[values.size() - 1 - values.size() / 20]
                  ? 1
                  : 0;
  }
  return fmt::format("{:.0f}%", 100 * inside / static_cast<double>(all.size()));
}

std::string Predictions(const ModelCheck& check) {
  std::map<std::pair<std::string, int>, std::vector<const CheckedObservation*>> lines;
  for (const CheckedObservation& each : check.observations) lines[{each.where.file, each.where.line}].push_back(&each);
  if (lines.empty()) return "The model observes no known value that an infer sees, so there is nothing to predict.\n";
  Rows rows{{"observed at", "count", "in the prior's 90%", "in the posterior's 90%", "leave-one-out"}};
  for (const auto& [line, all] : lines) {
    double score = 0;
    for (const CheckedObservation* each : all) score += each->leave_one_out;
    rows.push_back({all[0]->where.Short(), std::to_string(all.size()), Covered(all, &CheckedObservation::from_prior),
                    Covered(all, &CheckedObservation::from_posterior), fmt::format("{:.6g}", score)});
  }
  return Aligned(std::move(rows)) +
         fmt::format("leave-one-out: {:.6g}, with an error of {:.2g}{}\n", check.leave_one_out,
                     check.leave_one_out_error,
                     check.unreliable > 0 ? fmt::format("; {} of its terms are unreliable", check.unreliable) : "");
}

std::string Simulations(const ModelCheck& check) {
  std::string text = "line,observation,observed,simulation,from_prior,from_posterior\n";
  for (const CheckedObservation& each : check.observations) {
    for (std::size_t i = 0; i < each.from_posterior.size(); ++i) {
      fmt::format_to(std::back_inserter(text), "{},{},{},{},{},{}\n", each.where.line,
                     &each - check.observations.data(), each.value, i,
                     each.from_prior.empty() ? "" : fmt::format("{}", each.from_prior[i]), each.from_posterior[i]);
    }
  }
  return text;
}

/// For each series, how far its worst row lies from that of the sampler.
std::string Gaps(std::span<const csoft::Series> results, std::span<const csoft::Series> sampled) {
  Rows rows{{"name", "algorithm", "gap of a mean, in deviations", "gap of a variance"}};
  for (std::size_t i = 0; i < results.size(); ++i) {
    std::vector<std::pair<double, double>> truths;
    csoft::ForEachRow(sampled.subspan(i, 1),
                      [&](const csoft::Row& row) { truths.emplace_back(row.mean, row.variance); });
    double of_mean = 0;
    double of_variance = 0;
    auto truth = truths.begin();
    csoft::ForEachRow(results.subspan(i, 1), [&](const csoft::Row& row) {
      const auto [mean, variance] = *truth++;
      if (variance == 0) return;
      of_mean = std::max(of_mean, std::abs(row.mean - mean) / std::sqrt(variance));
      of_variance = std::max(of_variance, std::abs(row.variance / variance - 1));
    });
    if (IsInferred(results[i].report))
      rows.push_back({results[i].name, (std::ostringstream() << results[i].report.algorithm).str(),
                      fmt::format("{:.3f}", of_mean), fmt::format("{:.1f}%", 100 * of_variance)});
  }
  return Aligned(std::move(rows));
}

}  // namespace

int CheckModel(CheckRequest request) {
  DefaultTo(ReadDirectives(request.file).algorithm, request);
  return WithModel(request, [&](csoft::Program& program) {
    if (!request.draws.empty()) CheckOutput(request, program, "--draws", request.draws);
    const csoft::Inputs inputs = ReadData(request, program);
    const std::vector<csoft::Series> results = program.Run(inputs);
    if (program.Sampling() != nullptr) {
      HideProgress();
      Warn("only a model with a fixed graph has its predictions checked",
           "simulate with random and infer in the model itself");
      return Print(PrintableLines(Describe(*program.Sampling())));
    }
    ShowProgress("checking");
    ModelCheck whole;
    double log_evidence = 0;
    InferenceEngine engine({.seed = request.engine.seed});
    for (const AnyVariable& part : program.Parts()) {
      ModelCheck check = modelc::CheckModel(part, request.engine, results[0].where);
      std::ranges::move(check.observations, std::back_inserter(whole.observations));
      whole.leave_one_out += check.leave_one_out;
      whole.leave_one_out_error = std::hypot(whole.leave_one_out_error, check.leave_one_out_error);
      whole.unreliable += check.unreliable;
      try {
        log_evidence += engine.LogEvidence(part, results[0].where);
      } catch (const QueryError&) {
        log_evidence = std::nan("");
      }
    }
    csoft::Program sampler(csoft::Translate(request.file, request.source),
                           {.algorithm = Algorithm::kNoUTurnSampling, .seed = request.engine.seed + 1});
    const std::string gaps = Gaps(results, sampler.Run(inputs));
    HideProgress();
    if (!request.draws.empty()) WriteFile(request.draws, Simulations(whole));
    Print(fmt::format(
        "{}log evidence: {}\n\n{}", Predictions(whole),
        std::isnan(log_evidence) ? "none, since a prior is improper" : fmt::format("{:.6g}", log_evidence), gaps));
  });
}

}  // namespace modelc::cli
