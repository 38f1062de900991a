#include "modelc/density/summation.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace modelc::density {
namespace {

using ground::Term;

constexpr double kLargestTable = 4096;
constexpr double kLongestStaircase = 1 << 20;
constexpr int kDrawsOfCut = 4;

[[noreturn]] void RefuseStates(const ground::Site& site) {
  throw UnsupportedError(site.where,
                         "this discrete variable has too many states, alone or with others, to be summed out",
                         "use a particle filter");
}

std::vector<int> Union(const std::vector<int>& a, const std::vector<int>& b) {
  std::vector<int> both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

}  // namespace

double Summation::CountStates(int site) const {
  const ground::Tensor& value = sites_.all[site].value;
  if (value.Size() > 1) return ground::kInfinity;
  return value[0].High() < ground::kInfinity ? value[0].High() + 1 : reach_;
}

std::vector<Term> Summation::CutShort() const {
  std::vector<Term> counts;
  for (int site = 0; site < std::ssize(sites_.all); ++site) {
    if (conditionals.contains(site) && sites_.all[site].value[0].High() == ground::kInfinity)
      counts.push_back(sites_.all[site].value[0]);
  }
  return counts;
}

double Summation::SizeOf(std::span<const int> scope) const {
  double size = 1;
  for (const int site : scope) size *= CountStates(site);
  if (size <= kLargestTable) return size;
  return ground::kInfinity;
}

Summation::Traits Summation::TraitsOf(int id) {
  using ground::Op;
  while (std::ssize(traits_) <= id) {
    const auto next = static_cast<int>(traits_.size());
    const ground::Terms::Node& node = sites_.terms[next];
    int draws = node.op == Op::kDrawn && !node.diffuse ? 1 : 0;
    bool is_integer = node.op == Op::kConstant
                          ? node.low == std::trunc(node.low)
                          : draws > 0 || (node.op >= Op::kSelect && node.op <= Op::kEqual && node.op != Op::kDivide);
    bool may_be_cut = false;
    for (const int part : sites_.terms.PartsOf(next)) {
      draws = std::min(draws + traits_[part].draws, kDrawsOfCut);
      is_integer &= traits_[part].is_integer;
      may_be_cut |= traits_[part].may_be_cut;
    }
    traits_.push_back(
        {static_cast<std::uint8_t>(draws), is_integer, may_be_cut || (is_integer && draws == kDrawsOfCut)});
  }
  return traits_[id];
}

Term Summation::Cut(const Term& term) {
  if (term.IsKnown() || !TraitsOf(term.id).is_integer) return term;
  const std::vector<int>& scope = ScopeOf(term);
  const double states = term.High() - term.Low() + 1;
  const bool is_long = scope.size() >= kDrawsOfCut || (scope.size() > 1 && scope.back() >= first_cut_);
  if (!is_long || !(states < SizeOf(scope) && states * SizeOf(scope) <= kLargestTable)) return term;
  const Term state = sites_.terms.Drawn(static_cast<int>(sites_.all.size()), 0, 0, states - 1, false);
  sites_.all.push_back({ground::Site::Kind::kSolved, sites_.all[scope.back()].where, state});
  Tabulate((term.Low() + state == term).Choose(0, -ground::kInfinity));
  return term.Low() + state;
}

const std::vector<int>& Summation::ScopeOf(const Term& term) {
  if (scopes_.empty()) by_scope_[scopes_.emplace_back()] = 0;
  if (!IsDiscrete(term)) return scopes_[0];
  scope_ids_.resize(sites_.terms.Size(), -1);
  if (scope_ids_[term.id] >= 0) return scopes_[scope_ids_[term.id]];
  std::vector<int> scope;
  if (term.Kind() == ground::Op::kDrawn && !term.IsDiffuse()) scope.push_back(term.Latest());
  for (const int part : sites_.terms.PartsOf(term.id)) {
    if (const std::vector<int>& own = ScopeOf(sites_.terms.At(part)); !own.empty()) scope = Union(scope, own);
  }
  if (scope.size() == 1 ? CountStates(scope[0]) > kLongestStaircase : SizeOf(scope) > kLargestTable)
    RefuseStates(sites_.all[scope.back()]);
  const auto [entry, added] = by_scope_.try_emplace(scope, static_cast<int>(scopes_.size()));
  if (added) scopes_.push_back(std::move(scope));
  return scopes_[scope_ids_[term.id] = entry->second];
}

void Summation::ForEachState(std::span<const int> scope, const std::function<void()>& visit) {
  if (scope.empty()) return visit();
  for (int state = 0; state < StatesOf(scope[0]); ++state) {
    states_[scope[0]] = state;
    ForEachState(scope.subspan(1), visit);
  }
}

void Summation::AddTable(Table table) {
  if (table.sites.empty()) total_ = total_ + table.logs[0];
  for (const int site : table.sites) tables_of_[site].push_back(tables_.size());
  tables_.push_back(std::move(table));
}

void Summation::Tabulate(const Term& factor) {
  Table table{ScopeOf(factor), {}};
  const auto is_discrete = [&](const Term& part) { return IsDiscrete(part); };
  const auto value = [&] {
    const Term log =
        ground::Substitution(is_discrete, [&](const Term& draw) { return states_.at(draw.Latest()); })(factor);
    return log.IsUndefined() ? -ground::kInfinity : log;
  };
  constexpr int kManyStates = 16;
  if (table.sites.size() == 1 && StatesOf(table.sites[0]) > kManyStates) {
    const int site = table.sites[0];
    if (const auto steps = Staircase::StepsOf(factor, StatesOf(site), is_discrete)) {
      return staircases_.try_emplace(site, StatesOf(site)).first->second.Add(*steps, [&](int state) {
        states_[site] = state;
        return value();
      });
    }
    if (StatesOf(site) > kLargestTable) RefuseStates(sites_.all[site]);
  }
  ForEachState(table.sites, [&] { table.logs.push_back(value()); });
  AddTable(std::move(table));
}

std::vector<int> Summation::NeighboursOf(int site) const {
  std::set<int> all;
  for (const std::size_t table : tables_of_.at(site))
    all.insert(tables_[table].sites.begin(), tables_[table].sites.end());
  all.erase(site);
  return {all.begin(), all.end()};
}

void Summation::Eliminate(int site) {
  Table rest{NeighboursOf(site), {}};
  Table& joint = conditionals[site] = rest;
  joint.sites.push_back(site);
  const std::vector<std::size_t> own = std::move(tables_of_.extract(site).mapped());
  ForEachState(joint.sites, [&] {
    Term& log = joint.logs.emplace_back();
    for (const std::size_t table : own) {
      std::size_t position = 0;
      for (const int each : tables_[table].sites) position = position * StatesOf(each) + states_.at(each);
      if (!tables_[table].logs.empty()) log = log + tables_[table].logs[position];
    }
    if (states_.at(site) + 1 == StatesOf(site))
      rest.logs.push_back(ground::LogSumExp(std::span(joint.logs).last(StatesOf(site))));
  });
  for (const std::size_t table : own) tables_[table] = {};
  AddTable(std::move(rest));
}

Term Summation::Sum(std::span<const Term> log_factors) {
  first_cut_ = static_cast<int>(sites_.all.size());
  ground::Substitution cut([&](const Term& term) { return TraitsOf(term.id).may_be_cut; }, std::identity(),
                           [&](const Term& term) { return Cut(term); });
  for (const Term& factor : log_factors) Tabulate(cut(factor));
  for (const auto& [site, staircase] : std::exchange(staircases_, {})) AddTable({{site}, staircase.Sums()});
  // A site's size is looked at again when it comes up, and whenever a neighbour with few tables has gone.
  constexpr std::size_t kFew = 16;
  std::set<std::pair<double, int>> queue;
  const auto size_of = [&](int site) { return SizeOf(NeighboursOf(site)) * StatesOf(site); };
  for (const auto& [site, tables] : tables_of_) queue.emplace(size_of(site), site);
  while (!queue.empty()) {
    const auto [expected, site] = queue.extract(queue.begin()).value();
    if (!tables_of_.contains(site)) continue;
    const double size = size_of(site);
    if (size > expected) {
      queue.emplace(size, site);
      continue;
    }
    if (size > std::max<double>(kLargestTable, StatesOf(site)))
      throw UnsupportedError(sites_.all[site].where,
                             "this discrete variable is tied to too many others to be summed out",
                             "use a particle filter");
    Eliminate(site);
    for (const int other : tables_.back().sites) {
      if (tables_of_.at(other).size() <= kFew) queue.emplace(size_of(other), other);
    }
  }
  return total_;
}

}  // namespace modelc::density
