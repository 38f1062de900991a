#include "modelc/density/probits.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "modelc/density/linear_form.hpp"

namespace modelc::density {
namespace {

using ground::kInfinity;
using ground::Op;
using ground::Site;
using ground::Term;

constexpr int kNobody = -1;
constexpr int kMany = -2;

bool IsPlainConstraint(const Site& site) {
  return site.kind == Site::Kind::kConstraint && site.guard.Is(1) && site.power.Is(1);
}

/// For each site, itself or the other of two comparisons that hold one draw between them and have none of their own.
std::vector<int> FindPartners(ground::Sites& sites) {
  std::map<int, std::vector<std::pair<int, double>>> holders;  // By the term of a draw: sites, and its multiples.
  for (int id = 0; id < std::ssize(sites.all); ++id) {
    const std::optional<LinearForm> form =
        IsPlainConstraint(sites.all[id]) ? PositiveWhere(sites.all[id].value[0]) : std::nullopt;
    if (!form) continue;
    for (const auto& [term, multiple] : form->multiples) {
      if (sites.terms[term].op == Op::kDrawn) holders[term].emplace_back(id, multiple);
    }
  }
  std::vector<int> partners(sites.all.size());
  std::iota(partners.begin(), partners.end(), 0);
  std::vector<bool> taken(partners.size());
  for (const auto& [term, all] : holders) {
    if (all.size() == 1) taken[all[0].first] = true;
  }
  for (const auto& [term, all] : holders | std::views::reverse) {
    if (all.size() != 2 || all[0].second != -all[1].second || taken[all[0].first] || taken[all[1].first]) continue;
    std::swap(partners[all[0].first], partners[all[1].first]);
    taken[all[0].first] = taken[all[1].first] = true;
  }
  return partners;
}

/// For each term, the one site that the evidence needs and that reads it. Partners count as the first of them.
std::vector<int> FindReaders(ground::Sites& sites, const std::vector<int>& partners) {
  const std::vector<bool> informed = sites.AncestorsOf(sites.InputsOfEvidence());
  std::vector<int> readers(sites.terms.Size(), kNobody);
  const auto note = [&](int term, int reader) {
    readers[term] = readers[term] == kNobody || readers[term] == reader ? reader : kMany;
  };
  for (int id = 0; id < std::ssize(sites.all); ++id) {
    if (sites.all[id].IsEvidence() || informed[id])
      sites.all[id].ForEachInput([&](const Term& input) {
        if (!input.IsKnown()) note(input.id, std::min(id, partners[id]));
      });
  }
  for (int id = sites.terms.Size(); id-- > 0;) {
    if (readers[id] == kNobody) continue;
    for (const int part : sites.terms.PartsOf(id)) note(part, readers[id]);
  }
  return readers;
}

/// A linear form as a Gaussian, given what is not its own noise.
struct Spread {
  Term mean;
  Term variance = 0;
  std::vector<std::pair<int, double>> noise =
      {};  // NOLINT(readability-redundant-member-init): sites, and their multiples.
};

void Add(ground::Sites& sites, const std::vector<int>& readers, int reader, const LinearForm& form, double scale,
         Spread& spread) {
  constexpr std::size_t kMostNoise = 256;
  int latest_hidden = -1;  // A draw inside any other term is not linear.
  for (const auto& [id, multiple] : form.multiples) {
    if (sites.terms[id].op != Op::kDrawn) latest_hidden = std::max(latest_hidden, sites.terms[id].latest);
  }
  latest_hidden = std::max(latest_hidden, sites.all[reader].guard.Latest());
  if (sites.all[reader].law != nullptr)
    latest_hidden = std::max(latest_hidden, sites.all[reader].parameters[1].Latest());
  spread.mean = spread.mean + scale * form.constant;
  for (const auto& [id, multiple] : form.multiples) {
    const int drawn = sites.terms[id].latest;
    const Site& site = sites.all[drawn];
    const double factor = scale * multiple;
    const bool is_noise = sites.terms[id].op == Op::kDrawn && drawn > latest_hidden && id < std::ssize(readers) &&
                          readers[id] == reader && factor != 0 && site.Follows("Gaussian") &&
                          !site.parameters[1][0].Is(kInfinity) && spread.noise.size() < kMostNoise;
    const std::optional<LinearForm> mean = is_noise ? LinearFormOf(site.parameters[0][0]) : std::nullopt;
    if (!mean) {
      spread.mean = spread.mean + factor * sites.terms.At(id);
      continue;
    }
    spread.noise.emplace_back(drawn, factor);
    spread.variance = spread.variance + factor * factor * site.parameters[1][0];
    Add(sites, readers, drawn, *mean, factor, spread);
  }
}

/// That all are positive, if they have the same noise, up to its sign. Of those with one sign the least decides.
std::optional<Term> LogChanceOfAll(std::span<const Spread> sides) {
  if (sides.empty() || sides[0].noise.empty()) return std::nullopt;
  const auto is_opposite = [](const auto& a, const auto& b) { return a.first == b.first && a.second == -b.second; };
  std::array<std::optional<Term>, 2> least;
  for (const Spread& side : sides) {
    const bool opposes = side.noise != sides[0].noise;
    if (opposes && !std::ranges::equal(sides[0].noise, side.noise, is_opposite)) return std::nullopt;
    std::optional<Term>& own = least.at(opposes ? 1 : 0);
    own = own ? Min(*own, side.mean) : side.mean;
  }
  const Term deviation = Sqrt(sides[0].variance);
  const Term first = least[0].value_or(0) / deviation;
  return least[1] ? Apply(Op::kLogBetween, -first, *least[1] / deviation) : Apply(Op::kLogCdf, first);
}

}  // namespace

Probits::Probits(ground::Sites& sites) : covered(sites.all.size()) {
  const std::vector<int> partners = FindPartners(sites);
  const std::vector<int> readers = FindReaders(sites, partners);
  for (int id = 0; id < std::ssize(covered); ++id) {
    const Site& site = sites.all[id];
    if (site.kind != Site::Kind::kConstraint || !site.power.Is(1) || partners[id] < id) continue;
    const Term own = site.value[0];
    const Term condition = partners[id] == id ? own : own && sites.all[partners[id]].value[0];
    const std::vector<Term> conjuncts = ConjunctsOf(condition);
    std::vector<Spread> sides;
    for (const Term& side : conjuncts) {
      if (const std::optional<LinearForm> form = PositiveWhere(side))
        Add(sites, readers, id, *form, 1, sides.emplace_back());
    }
    const std::optional<Term> log_weight = sides.size() == conjuncts.size() ? LogChanceOfAll(sides) : std::nullopt;
    if (!log_weight) continue;
    log_weights.push_back(site.guard.Choose(*log_weight, 0));
    covered[id] = covered[partners[id]] = true;
    for (const auto& [noise, multiple] : sides[0].noise) covered[noise] = true;
  }
}

}  // namespace modelc::density
