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

inline constexpr std::array<AlgorithmName, 20> kAlgorithmNames{{
    {Algorithm::kAutomatic, "auto", "kAutomatic"},
    {Algorithm::kExact, "exact", "kExact"},
    {Algorithm::kExpectationPropagation, "ep", "kExpectationPropagation"},
    {Algorithm::kJointPropagation, "joint-ep", "kJointPropagation"},
    {Algorithm::kQuadrature, "quadrature", "kQuadrature"},
    {Algorithm::kBeliefPropagation, "bp", "kBeliefPropagation"},
    {Algorithm::kVariationalMessagePassing, "vmp", "kVariationalMessagePassing"},
    {Algorithm::kGibbsSampling, "gibbs", "kGibbsSampling"},
    {Algorithm::kMaxProduct, "max-product", "kMaxProduct"},
    {Algorithm::kRejectionSampling, "rejection", "kRejectionSampling"},
    {Algorithm::kImportanceSampling, "importance", "kImportanceSampling"},
    {Algorithm::kBootstrapFilter, "bootstrap", "kBootstrapFilter"},
    {Algorithm::kAuxiliaryFilter, "auxiliary", "kAuxiliaryFilter"},
    {Algorithm::kAliveFilter, "alive", "kAliveFilter"},
    {Algorithm::kParticleFilter, "filter", "kParticleFilter"},
    {Algorithm::kParticleMetropolis, "pmmh", "kParticleMetropolis"},
    {Algorithm::kParticleGibbs, "particle-gibbs", "kParticleGibbs"},
    {Algorithm::kNoUTurnSampling, "nuts", "kNoUTurnSampling"},
    {Algorithm::kTemperedSampling, "tempering", "kTemperedSampling"},
    {Algorithm::kLaplaceSampling, "laplace", "kLaplaceSampling"},
}};

/// The library's fixes name its own options, which the user of the program cannot set. This names the program's.
std::string InOptionTerms(std::string fix);

}  // namespace modelc::cli
