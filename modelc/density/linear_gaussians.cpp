#include "modelc/density/linear_gaussians.hpp"

#include <algorithm>
#include <utility>

#include "modelc/density/gaussian_rows.hpp"
#include "modelc/density/innovations.hpp"
#include "modelc/ground/densities.hpp"

namespace modelc::density {
namespace {

using ground::Op;
using ground::Site;
using ground::Term;
using Row = Triangle::Row;

constexpr int kFewest = 8;
constexpr int kMostOthers = 128;
constexpr int kLongestVector = 16;

bool IsPlainGaussian(const Site& site) {
  if (!site.guard.Is(1) || !site.power.Is(1)) return false;
  if (site.Follows("Gaussian")) return IsVariance(site.parameters[1][0]);
  return site.law != nullptr && site.law->parameters[0].domain == operators::Domain::kVector &&
         site.law->external == nullptr && site.value.Size() <= kLongestVector;
}

/// Adds, for each term that `reads` lacks so far, whether it reads the draw of one of those sites.
void MarkReaders(const ground::Terms& terms, const std::vector<bool>& sites, std::vector<bool>& reads) {
  for (auto id = static_cast<int>(reads.size()); id < terms.Size(); ++id) {
    const ground::Terms::Node& node = terms[id];
    reads.push_back(node.op == Op::kDrawn
                        ? node.latest < std::ssize(sites) && sites[node.latest]
                        : std::ranges::any_of(terms.PartsOf(id), [&](int part) { return reads[part]; }));
  }
}

/// Finds the draws that the densities of Gaussians read linearly, and no others read at all.
class Search {
 public:
  Search(ground::Sites& sites, const std::vector<bool>& informed, bool eager, std::unordered_map<int, int>& innovations)
      : sites_(sites),
        terms_(sites.terms),
        informed_(informed),
        eager_(eager),
        innovations_(innovations),
        paths_(terms_.Size()) {}

  /// By site. Empty if they are too few.
  std::vector<bool> Run() {
    for (int id = 0; id < std::ssize(informed_); ++id) {
      Site& site = sites_.all[id];
      if (!informed_[id] && !site.IsEvidence()) continue;
      if (informed_[id] && site.IsDiscrete()) return {};
      ReadSite(site);
    }
    if (!ListLinear()) return {};
    innovations_ = FindInnovations(sites_, paths_);
    FollowPaths();
    if (!ListLinear()) return {};
    // Of a product's two sides, that which more rows read is the coefficient.
    std::vector<bool> reads;
    MarkReaders(terms_, linear_, reads);
    for (int id = 0; id < terms_.Size(); ++id) {
      const auto [a, b, unused] = terms_[id].parts;
      if (paths_[id] > 0 && terms_[id].op == Op::kMultiply && reads[a] && reads[b])
        Keep(terms_.At(paths_[a] >= paths_[b] ? a : b));
    }
    return ListLinear() ? linear_ : std::vector<bool>();
  }

 private:
  void Keep(const Term& term) {
    if (!term.IsKnown()) kept_.push_back(term);
  }

  void ReadSite(Site& site) {
    if (!IsPlainGaussian(site)) {
      site.ForEachInput([&](const Term& input) { Keep(input); });
      if (!site.IsEvidence()) Keep(site.value[0]);
      return;
    }
    for (const Term& spread : site.parameters[1].entries) Keep(spread);
    for (int i = 0; i < site.value.Size(); ++i, ++rows_) {
      for (const Term& side : {site.value[i], site.parameters[0][i]}) {
        if (!side.IsKnown()) ++paths_[side.id];
      }
    }
  }

  /// A draw that a large share of the rows read would tie them all together, so it stays.
  void FollowPaths() {
    const float many = eager_ ? HUGE_VALF : std::max(64.0F, static_cast<float>(rows_) / 32);
    for (int id = terms_.Size(); id-- > 0;) {
      if (paths_[id] == 0) continue;
      const Op op = terms_[id].op;
      if (op == Op::kDrawn ? paths_[id] > many : op < Op::kAdd || op > Op::kDivide) {
        Keep(terms_.At(id));
      } else {
        if (op == Op::kDivide) Keep(terms_.At(id)[1]);
        const float paths = paths_[id] <= many && innovations_.contains(id) ? 1 : paths_[id];
        for (const int part : terms_.PartsOf(id)) paths_[part] += paths;
      }
    }
  }

  /// Returns whether there are enough, and few others.
  bool ListLinear() {
    linear_ = sites_.AncestorsOf(kept_);
    int count = 0;
    int others = 0;
    for (int id = 0; id < std::ssize(informed_); ++id) {
      linear_[id] = informed_[id] && !linear_[id];
      if (informed_[id]) (linear_[id] ? count : others) += sites_.all[id].value.Size();
    }
    return eager_ ? count > 0 : count >= std::max(kFewest, others) && others <= kMostOthers;
  }

  ground::Sites& sites_;
  ground::Terms& terms_;
  const std::vector<bool>& informed_;
  bool eager_;
  std::unordered_map<int, int>& innovations_;
  std::vector<float> paths_;  // By term: in how many ways the rows read it.
  int rows_ = 0;
  std::vector<Term> kept_;  // No draw that these depend on is linear.
  std::vector<bool> linear_;
};

/// Each prior reads only the columns up to its own.
bool IsSeries(std::span<const Row> priors) {
  constexpr int kLongChain = 16;
  std::vector<int> depths(priors.size());
  for (std::size_t own = 0; own < priors.size(); ++own) {
    for (const auto& [column, multiple] : priors[own].multiples) depths[own] = std::max(depths[own], depths[column]);
    if (++depths[own] == kLongChain) return true;
  }
  return false;
}

template <typename Change>
std::vector<Row> Changed(std::vector<Row> rows, const Change& change) {
  for (Row& row : rows) {
    for (auto& [column, multiple] : row.multiples) multiple = change(multiple);
    row.constant = change(row.constant);
    row.weight = change(row.weight);
  }
  return rows;
}

}  // namespace

LinearGaussians::LinearGaussians(ground::Sites& sites, const std::vector<bool>& informed, bool eager)
    : sites_(sites), covered_(Search(sites, informed, eager, innovations_).Run()) {
  std::erase_if(innovations_,
                [&](const auto& each) { return covered_.empty() || !covered_[sites.terms[each.second].latest]; });
  if (covered_.empty()) return;
  for (const auto& [state, noise] : innovations_) states_[noise] = state;
  first_columns_.resize(covered_.size());
  for (int id = 0; id < std::ssize(covered_); ++id) {
    first_columns_[id] = static_cast<int>(draws_.size());
    if (covered_[id]) std::ranges::copy(sites.all[id].value.entries, std::back_inserter(draws_));
  }
  if (ListRows() && ChooseOrder(eager)) return;
  draws_ = {};
  priors_ = observations_ = {};
  innovations_ = states_ = {};
}

bool LinearGaussians::Reads(const Term& term) {
  if (term.id >= std::ssize(reads_)) MarkReaders(sites_.terms, covered_, reads_);
  return !term.IsKnown() && reads_[term.id];
}

void LinearGaussians::Expand(const Term& term, const Term& factor, Row& row) {
  if (!Reads(term)) {
    row.constant = row.constant + factor * term;
  } else if (const auto state = innovations_.find(term.id); state != innovations_.end()) {
    Expand(sites_.terms.At(state->second), factor, row);
  } else if (term.Kind() == Op::kDrawn) {
    Term& multiple = row.multiples[first_columns_[term.Latest()] + sites_.terms[term.id].parts[1]];
    multiple = multiple + factor;
  } else {
    ExpandParts(term, factor, row);
  }
}

void LinearGaussians::ExpandParts(const Term& term, const Term& factor, Row& row) {
  const Op op = term.Kind();
  if (op == Op::kMultiply) {
    const int side = Reads(term[0]) ? 0 : 1;
    Expand(term[side], factor * term[1 - side], row);
  } else if (op == Op::kDivide) {
    Expand(term[0], factor / term[1], row);
  } else {
    Expand(term[0], factor, row);
    Expand(term[1], op == Op::kAdd ? factor : -factor, row);
  }
}

std::pair<Term, Term> LinearGaussians::NoiseOf(const Term& draw) {
  if (!states_.contains(draw.id)) return {draw, 1};
  Row state;
  ExpandParts(sites_.terms.At(states_.at(draw.id)), 1, state);
  const Term scale = state.multiples.at(first_columns_[draw.Latest()]);
  Term scaled = draw - state.constant;
  for (const auto& [column, multiple] : state.multiples) {
    if (!draws_[column].IsSame(draw)) scaled = scaled - multiple * draws_[column];
  }
  return {scaled, scale};
}

Term LinearGaussians::Rewrite(const Term& term) {
  if (!rewrite_) {
    rewrite_.emplace([this](const Term& /*term*/) { return !states_.empty(); },
                     [this](const Term& draw) {
                       const auto [scaled, scale] = NoiseOf(draw);
                       return scaled / scale;
                     });
    for (const auto& [state, noise] : innovations_) rewrite_->Replace(state, sites_.terms.At(noise));
  }
  return (*rewrite_)(term);
}

bool LinearGaussians::ListRows() {
  const auto reads = [&](const Term& term) { return Reads(term); };
  GaussianRows pool([&](int term) { return Reads(sites_.terms.At(term)); });
  bool has_value = true;
  const auto add = [&](std::vector<Row>& rows, const Term& gap, const Term& variance) {
    Row row{.weight = 1 / variance};
    Expand(gap, 1, row);
    for (const auto& [column, multiple] : row.multiples) has_value &= std::isfinite(multiple.value);
    if (row.multiples.empty() && &rows == &observations_) {
      rest_ = rest_ - 0.5 * (row.weight * (gap * gap));
    } else {
      has_value &= !row.multiples.empty();
      rows.push_back(std::move(row));
    }
  };
  for (int id = 0; id < std::ssize(covered_); ++id) {
    const Site& site = sites_.all[id];
    const bool is_prior = covered_[id];
    if (!is_prior && (site.kind != Site::Kind::kObserved || !IsPlainGaussian(site))) continue;
    covered_[id] =
        std::ranges::any_of(site.value.entries, reads) || std::ranges::any_of(site.parameters[0].entries, reads);
    if (!covered_[id] || (!is_prior && states_.empty() && pool.Add(site))) continue;
    std::vector<Row>& rows = is_prior ? priors_ : observations_;
    if (site.Follows("Gaussian")) {
      const auto [scaled, scale] = is_prior ? NoiseOf(site.value[0]) : std::pair(site.value[0], Term(1));
      const Term variance = scale * scale * site.parameters[1][0];
      add(rows, scaled - scale * site.parameters[0][0], variance);
      rest_ = rest_ - 0.5 * (kernel::kLogTwoPi + Log(variance));
    } else {
      const auto [white, log_at_mean] = ground::Whiten(site);
      for (const Term& gap : white.entries) add(rows, gap, 1);
      rest_ = rest_ + log_at_mean;
    }
  }
  pool.TakeLeading(sites_.terms, [&](const Term& gap, const Term& variance) { add(observations_, gap, variance); });
  rest_ = rest_ + pool.LogDensity(sites_.terms);
  return has_value && std::isfinite(rest_.value);
}

void LinearGaussians::Reverse() {
  const int last = static_cast<int>(draws_.size()) - 1;
  for (std::vector<Row>* rows : {&priors_, &observations_}) {
    for (Row& row : *rows) {
      const auto multiples = std::exchange(row.multiples, {});
      for (const auto& [column, multiple] : multiples) row.multiples[last - column] = multiple;
    }
  }
  std::ranges::reverse(priors_);
  std::ranges::reverse(draws_);
  for (int column = last; column >= 0; --column) first_columns_[draws_[column].Latest()] = column;
}

// A series wants its first draws eliminated first, and nested groups their last. Known entries make no terms.
bool LinearGaussians::ChooseOrder(bool eager) {
  // Without this, the samplers fare far worse on a series than on crossed effects.
  const std::size_t work_of_entry = eager || IsSeries(priors_) ? 64 : 24;
  constexpr std::size_t kTermsOfWork = 8;
  std::size_t entries = 0;
  for (const std::vector<Row>* rows : {&priors_, &observations_}) {
    for (const Row& row : *rows) entries += row.multiples.size() + 1;
  }
  std::size_t most = std::min(work_of_entry * entries, (sites_.terms.most - sites_.terms.Size()) / kTermsOfWork);
  const auto is_best = [&] {
    const auto one = [](const Term& /*term*/) { return Term(1); };
    Triangle trial(Changed(priors_, one));
    if (!trial.Add(Changed(observations_, one), most)) return false;
    most = trial.Work() - trial.Work() / 8;
    return true;
  };
  const bool forwards = is_best();
  Reverse();
  if (is_best()) return true;
  Reverse();
  return forwards;
}

Term LinearGaussians::Integrate(const std::function<Term(const Term&)>& rewrite) {
  if (IsEmpty()) return 0;
  Triangle triangle(Changed(std::move(priors_), rewrite));
  triangle.Add(Changed(std::move(observations_), rewrite), SIZE_MAX);
  const Term log_density = rewrite(rest_) + triangle.LogIntegral();
  pivots_ = triangle.TakePivots();
  return log_density;
}

}  // namespace modelc::density
