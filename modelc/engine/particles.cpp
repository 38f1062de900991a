#include "modelc/engine/particles.hpp"

#include "modelc/sampling/straight_line.hpp"

namespace modelc::detail {

Drawn RunParticles(ground::Sites& sites, std::span<const ground::Term> asked, const EngineOptions& options,
                   double most_work, Location where) {
  const bool is_chain = options.algorithm >= Algorithm::kParticleMetropolis;
  const sampling::StraightLine program = sampling::Straighten(sites, asked, {}, is_chain, where);
  std::optional<sampling::Answer> answer =
      sampling::Sample({program.syntax, program.places, {}, options, [](std::int64_t, std::int64_t) {}}, most_work);
  if (!answer)
    throw ground::OutOfWork(where, "sampling the model would take too long",
                            "name a particle method, which has no limit");
  return ToDrawn(std::move(*answer));
}

Drawn ToDrawn(sampling::Answer answer) {
  const csoft::SamplingReport& report = answer.report;
  const bool is_empty = answer.results.empty();
  return {is_empty ? std::vector<WeightedSample>() : std::move(answer.results[0].samples),
          {.algorithm = report.method,
           .converged = is_empty || answer.results[0].report.converged,
           .effective_samples = report.effective_samples,
           .lanes = report.lockstep ? static_cast<int>(sampling::Number::kWidth) : 1,
           .samples = report.samples,
           .log_evidence_error = report.log_evidence_error},
          report.log_evidence};
}

}  // namespace modelc::detail
