#include "modelc/density/target.hpp"

#include <numeric>

#include "modelc/density/gaussian_rows.hpp"
#include "modelc/ground/densities.hpp"
#include "modelc/sampling/plain_draws.hpp"
#include "modelc/sampling/straight_line.hpp"

namespace modelc::density {
namespace {

using ground::Site;
using ground::Tensor;

/// The draws that the evidence depends on, and those that cannot be run forwards.
std::vector<bool> FindInformed(ground::Sites& sites, const Probits& probits) {
  std::vector<Term> roots = sites.InputsOfEvidence();
  for (const Site& site : sites.all) {
    if (site.kind == Site::Kind::kDraw && sampling::FormOf(site) == nullptr) roots.push_back(site.value[0]);
  }
  std::vector<bool> informed = sites.AncestorsOf(roots);
  for (int id = 0; id < std::ssize(informed); ++id) informed[id] = informed[id] && !probits.Covers(id);
  return informed;
}

std::vector<bool> Without(const LinearGaussians& gaussians, std::vector<bool> informed) {
  for (int id = 0; id < std::ssize(informed); ++id) informed[id] = informed[id] && !gaussians.Covers(id);
  return informed;
}

Term SumFactors(ground::Sites& sites, LinearGaussians& gaussians, Coordinates& coordinates, Summation& summation) {
  std::vector<Term> factors = coordinates.factors;
  factors.push_back(gaussians.Integrate([&](const Term& term) { return coordinates.Rewrite(term); }));
  GaussianRows rows;
  for (int id = 0; id < std::ssize(sites.all); ++id) {
    if (gaussians.Covers(id)) continue;
    Site site = sites.all[id];
    if (site.kind != Site::Kind::kObserved && site.kind != Site::Kind::kWeight &&
        !(coordinates.IsInformed(id) && site.IsDiscrete()))
      continue;
    bool discrete = false;
    site.ForEachInput([&](Term& input) { discrete |= summation.IsDiscrete(input = coordinates.Rewrite(input)); });
    if (discrete || !rows.Add(site))
      factors.push_back(site.guard.Choose(site.power * (site.law != nullptr ? LogDensity(site) : site.value[0]), 0));
  }
  factors.push_back(rows.LogDensity(sites.terms));
  return summation.Sum(factors);
}

std::vector<Coordinates::Normal> FindEffects(const Coordinates& coordinates) {
  constexpr std::size_t kFewest = 256;
  constexpr std::size_t kMostOthers = 128;
  for (const auto& [kind, family] : coordinates.normals) {
    if (family.size() >= kFewest && coordinates.all.size() - family.size() <= kMostOthers) return family;
  }
  return {};
}

std::vector<int> PositionsOf(const std::vector<Coordinates::Normal>& effects) {
  std::vector<int> positions(effects.size());
  std::ranges::transform(effects, positions.begin(), &Coordinates::Normal::coordinate);
  return positions;
}

void Flatten(const csoft::Value& value, std::vector<double>& entries) {
  if (value.IsNumber())
    return entries.push_back(value.Is(csoft::Tag::kReal) ? value.real : static_cast<double>(value.integer));
  for (const csoft::Value& part : value.Parts()) Flatten(part, entries);
}

}  // namespace

Target::Target(ground::Sites& sites, const Probits& probits, Form form, int reach)
    : Target(sites, FindInformed(sites, probits), probits, form, reach) {}

Target::Target(ground::Sites& sites, const std::vector<bool>& informed, const Probits& probits, Form form, int reach)
    : gaussians(sites, informed, form == Form::kIntegrated),
      coordinates(sites, Without(gaussians, informed), probits, form != Form::kCentred),
      summation(sites, reach),
      log_density(SumFactors(sites, gaussians, coordinates, summation)),
      effects(FindEffects(coordinates)),
      summands(sites.terms, coordinates.all, log_density, PositionsOf(effects)) {}

Replay::Replay(ground::Sites& sites, Target* target, std::span<const Term> asked)
    : sites_(sites), target_(target), asked_(Rewritten(asked)), tape_([&] {
        // A tape cannot follow terms that are made as it is written.
        const std::vector<bool> needed = sites.AncestorsOf(asked);
        for (int id = 0; id < std::ssize(needed); ++id) {
          if (!needed[id] || (target != nullptr && target->gaussians.Covers(id))) continue;
          for (const Tensor& parameter : sites.all[id].parameters)
            parameters_[id].emplace_back(parameter.shape, [&](int i) { return Rewritten({&parameter[i], 1})[0]; });
        }
        return Tape(sites.terms,
                    target != nullptr ? std::span<const Term>(target->coordinates.all) : std::span<const Term>(),
                    asked_, [&](int site) { return InputsOf(site); });
      }()) {}

std::vector<Term> Replay::Rewritten(std::span<const Term> terms) {
  std::vector<Term> rewritten;
  for (const Term& term : terms)
    rewritten.push_back(target_ != nullptr ? target_->coordinates.Rewrite(target_->gaussians.Rewrite(term)) : term);
  return rewritten;
}

std::vector<Term> Replay::InputsOf(int site) {
  std::vector<Term> inputs;
  if (target_ != nullptr && target_->summation.conditionals.contains(site)) {
    const Summation::Table& table = target_->summation.conditionals.at(site);
    inputs = table.logs;
    for (const int other : std::span(table.sites).first(table.sites.size() - 1))
      inputs.push_back(sites_.all[other].value[0]);
    return inputs;
  }
  if (target_ != nullptr && target_->gaussians.Covers(site)) {
    target_->gaussians.ForEachEntry(site, [&](const Term& draw, const Triangle::Row& pivot) {
      inputs.insert(inputs.end(), {draw, pivot.constant, pivot.weight});
      for (const auto& [column, multiple] : pivot.multiples)
        inputs.insert(inputs.end(), {multiple, target_->gaussians.DrawOf(column)});
    });
    return inputs;
  }
  const Site& own = sites_.all[site];
  if (target_ != nullptr && sampling::FormOf(own) == nullptr)
    throw UnsupportedError(own.where, std::string(own.law->name) + " has only a density, so nothing can draw from it",
                           "ask for it first");
  for (const Tensor& parameter : parameters_[site])
    inputs.insert(inputs.end(), parameter.entries.begin(), parameter.entries.end());
  return inputs;
}

void Replay::DrawSummed(int site, const Summation::Table& table, int lane, Rng& rng) {
  const Summation& summation = target_->summation;
  std::size_t row = 0;
  for (const int other : std::span(table.sites).first(table.sites.size() - 1))
    row = row * summation.StatesOf(other) + static_cast<std::size_t>(tape_.Value(sites_.all[other].value[0], lane));
  weights_.resize(summation.StatesOf(site));
  for (std::size_t i = 0; i < weights_.size(); ++i)
    weights_[i] = tape_.Value(table.logs[row * weights_.size() + i], lane);
  const double top = std::ranges::max(weights_);
  double total = 0;
  for (double& weight : weights_) weight = total += std::exp(weight - top);
  const auto state = std::lower_bound(weights_.begin(), weights_.end() - 1, total * rng.Uniform()) - weights_.begin();
  tape_.Set(sites_.all[site].value[0], lane, static_cast<double>(state));
}

void Replay::DrawIntegrated(int site, Rng& rng) {
  target_->gaussians.ForEachEntry(site, [&](const Term& draw, const Triangle::Row& pivot) {
    for (int lane = 0; lane < Tape::kLanes; ++lane) {
      double value = rng.Normal() / std::sqrt(tape_.Value(pivot.weight, lane)) - tape_.Value(pivot.constant, lane);
      for (const auto& [column, multiple] : pivot.multiples)
        value -= tape_.Value(multiple, lane) * tape_.Value(target_->gaussians.DrawOf(column), lane);
      tape_.Set(draw, lane, value);
    }
  });
}

void Replay::DrawForward(int site, const sampling::PlainForm* form, int lane, Rng& rng) {
  const Site& own = sites_.all[site];
  std::vector<csoft::Value> parameters;
  parameters.reserve(own.parameters.size());
  for (const Tensor& parameter : parameters_[site]) {
    const auto list = [](int count, const auto& entry) {
      std::vector<csoft::Value> entries;
      entries.reserve(count);
      for (int i = 0; i < count; ++i) entries.push_back(entry(i));
      return csoft::Value::Make(csoft::Tag::kItems, std::move(entries));
    };
    const auto number = [&](int i) { return csoft::Value::Real(tape_.Value(parameter[i], lane)); };
    const int columns = parameter.shape.columns;
    if (own.law->parameters[parameters.size() + 1].domain >= operators::Domain::kMatrix) {
      parameters.push_back(list(parameter.shape.rows, [&](int row) {
        return list(columns, [&](int i) { return number(row * columns + i); });
      }));
    } else {
      parameters.push_back(columns == 0 ? number(0) : list(parameter.Size(), number));
    }
  }
  weights_.clear();
  try {
    if (form != nullptr) Flatten(form->sample(parameters, rng, own.where), weights_);
  } catch (const ValueError&) {
    if (target_ != nullptr) throw;
  }
  weights_.resize(own.value.Size(), ground::kUndefined);
  for (int i = 0; i < own.value.Size(); ++i) tape_.Set(own.value[i], lane, weights_[i]);
}

void Replay::Run(std::span<const double> points, Rng& rng) {
  tape_.Load(points);
  tape_.Forward([&](int site) {
    if (target_ != nullptr && target_->gaussians.Covers(site)) return DrawIntegrated(site, rng);
    const bool summed = target_ != nullptr && target_->summation.conditionals.contains(site);
    const Summation::Table* table = summed ? &target_->summation.conditionals.at(site) : nullptr;
    const Site& own = sites_.all[site];
    const csoft::Distribution* law = summed ? nullptr : sampling::FormOf(own);
    const sampling::PlainForm* form = law != nullptr ? &sampling::PlainFormOf(*law) : nullptr;
    for (int lane = 0; lane < Tape::kLanes; ++lane)
      summed ? DrawSummed(site, *table, lane, rng) : DrawForward(site, form, lane, rng);
    if (!own.IsDiscrete() || own.value.Size() > 1) return;
    Changes& changes = changes_[site];
    for (int lane = 0; lane < Tape::kLanes; ++lane) {
      const double value = tape_.Value(own.value[0], lane);
      changes.count += std::exchange(changes.last, value) != value ? 1 : 0;
    }
  });
}

bool Replay::MayHaveMissed() const {
  constexpr int kFew = 40;
  return std::ranges::any_of(changes_, [](const auto& entry) { return entry.second.count < kFew; });
}

}  // namespace modelc::density
