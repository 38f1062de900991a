#pragma once

// The names that the program's options give to the engine's.

#include <array>
#include <string>
#include <string_view>

#include "modelc/csoft_program.hpp"

namespace modelc::cli {

struct AlgorithmName {
  Algorithm algorithm;
  std::string_view option;
  std::string_view enumerator;
};

inline constexpr std::array<AlgorithmName, 7> kAlgorithmNames{{
    {Algorithm::kAutomatic, "auto", "kAutomatic"},
    {Algorithm::kExact, "exact", "kExact"},
    {Algorithm::kExpectationPropagation, "ep", "kExpectationPropagation"},
    {Algorithm::kBeliefPropagation, "bp", "kBeliefPropagation"},
    {Algorithm::kVariationalMessagePassing, "vmp", "kVariationalMessagePassing"},
    {Algorithm::kGibbsSampling, "gibbs", "kGibbsSampling"},
    {Algorithm::kMaxProduct, "max-product", "kMaxProduct"},
}};

struct MethodName {
  csoft::Method method;
  std::string_view option;
  std::string_view description;
};

inline constexpr std::array<MethodName, 8> kMethodNames{{
    {csoft::Method::kRejection, "rejection", "rejection sampling"},
    {csoft::Method::kImportance, "importance", "importance sampling"},
    {csoft::Method::kBootstrap, "bootstrap", "a bootstrap particle filter"},
    {csoft::Method::kAuxiliary, "auxiliary", "an auxiliary particle filter"},
    {csoft::Method::kAlive, "alive", "an alive particle filter"},
    {csoft::Method::kRaoBlackwellised, "filter", "a Rao-Blackwellised particle filter"},
    {csoft::Method::kParticleMetropolis, "pmmh", "particle marginal Metropolis-Hastings"},
    {csoft::Method::kParticleGibbs, "particle-gibbs", "particle Gibbs"},
}};

/// The library's fixes name its own options, which the user of the program cannot set. This names the program's.
std::string InOptionTerms(std::string fix);

}  // namespace modelc::cli
