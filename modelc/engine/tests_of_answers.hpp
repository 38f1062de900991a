#pragma once

#include "modelc/engine/marginals.hpp"
#include "modelc/engine/sampled_session.hpp"

namespace modelc::detail {

/// A difference of so many Monte Carlo errors is no chance.
inline constexpr double kSureErrors = 4;

/// Throws ValueError if, in runs of the prior that meet the constraints, an argument often leaves its domain.
void RequireDefinedPrior(SampledSession& session, const Subject& subject, Location where);

/// Whether the subject divides by what can have either sign. Numerical integration then finds moments that may not
/// exist.
bool HasPole(SampledSession& session, const Subject& subject, Location where);

/// The means that messages give their few continuous draws, by the numbers of their terms.
std::unordered_map<int, double> MeansOfFewDraws(const Session& messages, SampledSession& session, Location where);

/// What the samples show to be wrong, as the rest of a sentence that begins with the algorithm.
std::optional<std::string> FindDisagreement(const Marginals& marginals, const ir::Variable& variable,
                                            const DrawnVariable& drawn, double errors);
std::optional<std::string> FindDisagreement(double log_evidence, const Drawn& drawn);

}  // namespace modelc::detail
