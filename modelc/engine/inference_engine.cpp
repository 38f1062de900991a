#include "modelc/inference_engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <ostream>
#include <utility>

#include "modelc/engine/engine_state.hpp"
#include "modelc/engine/flat_reader.hpp"
#include "modelc/model/rolled_model.hpp"

namespace modelc {

using detail::Index;
using detail::Kind;
using detail::Model;

namespace {

[[noreturn]] void ThrowWrongFamily(const detail::Term& term, Kind distribution, Location where) {
  const std::string name = term.variable ? Describe(*term.variable) : "this expression";
  if (IsDistribution(term.kind)) {
    throw QueryError(where, name + " holds a prior, which is data",
                     "infer the variable that draw::Random makes from it");
  }
  constexpr std::array kFamilies{"Bernoulli", "Discrete", "Gaussian", "VectorGaussian", "Wishart"};
  const char* family = kFamilies[static_cast<std::size_t>(term.kind)];
  throw QueryError(where,
                   fmt::format("{} is of type {}, so its posterior is a {}, not a {}", name, TypeName(term.kind),
                               family, TypeName(distribution)),
                   fmt::format("call Infer<{}>", family));
}

}  // namespace

InferenceEngine::InferenceEngine(EngineOptions options, Location where) {
  constexpr int kMostLanes = 16;
  if (!(options.tolerance > 0) || options.max_sweeps < 1) {
    throw ValueError(where, "the engine's tolerance or max_sweeps is not above zero",
                     "give positive numbers, or leave them out");
  }
  constexpr int kMostChains = 1024;
  if (options.sweeps < 0 || options.chains < 1 || options.chains > kMostChains || !(options.effective_samples > 0)) {
    throw ValueError(where, "the engine's sweeps, chains or effective_samples is out of range",
                     "give positive numbers, with at most 1024 chains, or leave them out");
  }
  if (options.lanes < 0 || options.lanes > kMostLanes || std::popcount(static_cast<unsigned>(options.lanes)) > 1) {
    throw ValueError(where, fmt::format("the engine cannot run {} lanes", options.lanes),
                     "give 1, 2, 4, 8 or 16, or 0 to follow the CPU");
  }
  constexpr std::int64_t kMostSamples = 1'000'000'000;
  if (options.samples < 0 || options.samples > kMostSamples)
    throw ValueError(where, fmt::format("{} samples cannot be taken", options.samples),
                     fmt::format("give 1 to {}, or leave it out", kMostSamples));
  if (options.memory_budget < 0)
    throw ValueError(where, "the engine's memory_budget is negative", "give a number of bytes, or leave it out");
  state_ = std::make_unique<State>(std::move(options));
}

InferenceEngine::InferenceEngine(InferenceEngine&& other) noexcept = default;
InferenceEngine& InferenceEngine::operator=(InferenceEngine&& other) noexcept = default;
InferenceEngine::~InferenceEngine() = default;

std::size_t InferenceEngine::Ask(const detail::Handle& variable, Kind distribution, Location where) {
  const detail::Term& term = *variable.term;
  if (IsDistribution(term.kind) || (IsDistribution(distribution) && ValueKind(distribution) != term.kind)) {
    ThrowWrongFamily(term, distribution, where);
  }
  if (!detail::IsDirect(term) ||
      variable.anchors[0]->Resolve()->records.size() >= detail::RolledModel::kFewestStatements) [[unlikely]] {
    std::size_t position = 0;
    state_->Rolling(detail::SubjectOf(variable, where), [&](const detail::Subject& subject) {
      position = state_->Ask(subject.model, subject.node, subject.term, where);
    });
    return position;
  }
  if (term.variable->scope) detail::RequireOutsidePlates(*term.variable, where);
  return state_->Ask(variable.anchors[0]->Resolve(), term.variable, &term, where);
}

double InferenceEngine::EvidenceOf(const detail::Handle& variable, Location where) {
  // Data belongs to no model, but what indexes it may.
  for (const std::shared_ptr<detail::Anchor>& anchor : variable.anchors) {
    const std::shared_ptr<Model>& model = anchor->Resolve();
    if (model->records.empty()) continue;
    double log_evidence = 0;
    state_->Rolling({nullptr, model, nullptr},
                    [&](const detail::Subject& subject) { log_evidence = state_->LogEvidence(subject.model, where); });
    return log_evidence;
  }
  throw QueryError(where, "the evidence is asked of something that no statement defines or constrains",
                   "pass a random variable of the model");
}

InferenceEngine::Span InferenceEngine::Parts(std::size_t position, int rank) const {
  const detail::Layout& layout = state_->sampled != nullptr ? state_->sampled->layout : state_->marginals.Shape();
  const auto [first, count] = layout.Row(layout.sizes.size() - rank, static_cast<Index>(position));
  return {static_cast<std::size_t>(first), static_cast<std::size_t>(count)};
}

template <typename Distribution>
Distribution InferenceEngine::Read(std::size_t position) const {
  if (state_->workshop.rehearsal != nullptr) return {};
  if constexpr (!std::is_same_v<Distribution, WeightedSample>) {
    if (state_->sampled == nullptr) return state_->marginals.One<Distribution>(static_cast<Index>(position));
  }
  return state_->sampled->One<Distribution>(static_cast<Index>(position), state_->sampled_at);
}

template <typename Distribution>
std::vector<Distribution> InferenceEngine::Read(Span span) const {
  if (state_->workshop.rehearsal != nullptr) return std::vector<Distribution>(span.count);
  if constexpr (!std::is_same_v<Distribution, WeightedSample>) {
    if (state_->sampled == nullptr)
      return state_->marginals.Many<Distribution>(static_cast<Index>(span.first), static_cast<Index>(span.count));
  }
  std::vector<Distribution> all;
  while (all.size() < span.count) all.push_back(Read<Distribution>(span.first + all.size()));
  return all;
}

template <>
std::vector<detail::FlatReader::Variances> InferenceEngine::Read(Span span) const {
  std::vector<detail::FlatReader::Variances> all(span.count);
  for (std::size_t i = 0; i < span.count && state_->workshop.rehearsal == nullptr; ++i) {
    const auto position = static_cast<Index>(span.first + i);
    if (state_->sampled == nullptr) {
      std::ranges::copy(state_->marginals.OwnVariances(position), std::back_inserter(all[i]));
    } else {
      std::ranges::transform(state_->sampled->EntriesOf(position), std::back_inserter(all[i]),
                             &WeightedSample::Variance);
    }
  }
  return all;
}

template <typename T>
std::vector<T> InferenceEngine::ReadSamples(std::size_t position) const {
  if (state_->sampled != nullptr) return state_->sampled->Samples<T>(static_cast<Index>(position));
  return state_->marginals.Samples<T>(static_cast<Index>(position));
}

#define MODELC_READ(Distribution)                                 \
  template Distribution InferenceEngine::Read(std::size_t) const; \
  template std::vector<Distribution> InferenceEngine::Read(Span) const;
MODELC_FOR_EACH_POSTERIOR(MODELC_READ)
MODELC_READ(WeightedSample)
#define MODELC_READ_SAMPLES(T) template std::vector<T> InferenceEngine::ReadSamples(std::size_t) const;
MODELC_FOR_EACH_VALUE(MODELC_READ_SAMPLES)

const InferenceReport& InferenceEngine::Report() const {
  const detail::Program* program = state_->Shown() != nullptr ? state_->Shown()->CurrentProgram() : nullptr;
  if (program != nullptr) state_->workshop.report.source_path = program->library.source_path;
  if (const detail::Session* shown = state_->Shown()) {
    const bool is_tested = !state_->workshop.report.exact && !shown->trust.verdict.empty();
    state_->workshop.report.reason = shown->Reason() + (is_tested ? "; " + shown->trust.verdict : "");
  }
  return state_->workshop.report;
}

const std::string& InferenceEngine::GeneratedSource() const {
  static const std::string kNothing;
  const detail::Program* program = state_->Shown() != nullptr ? state_->Shown()->CurrentProgram() : nullptr;
  return program != nullptr ? program->source.text : kNothing;
}

std::vector<PassDump> InferenceEngine::Passes() const { return state_->Passes(); }

std::ostream& operator<<(std::ostream& out, Algorithm algorithm) { return out << detail::NameOf(algorithm); }

std::ostream& operator<<(std::ostream& out, const InferenceReport& report) {
  if (report.samples > 0) {
    return out << report.algorithm
               << fmt::format(
                      ": {} samples{}{}; running took {:.3g} s", report.samples,
                      report.effective_samples > 0 ? fmt::format(", worth {:.0f}", report.effective_samples) : "",
                      report.r_hat > 0 ? fmt::format(", R-hat {:.4g}", report.r_hat) : "", report.run_seconds);
  }
  const std::string sampling =
      report.r_hat > 0 ? fmt::format("{:.0f} effective samples, R-hat {:.4g}; ", report.effective_samples, report.r_hat)
                       : "";
  return out << report.algorithm
             << fmt::format(", {}: {} {}, {}; {}compiling took {:.3g} s and running {:.3g} s",
                            report.exact ? "exact" : "approximate", report.sweeps,
                            report.sweeps == 1 ? "sweep" : "sweeps", report.converged ? "converged" : "not converged",
                            report.lanes > 1 ? fmt::format("{} SIMD lanes; ", report.lanes) : sampling,
                            report.compile_seconds, report.run_seconds);
}

}  // namespace modelc
