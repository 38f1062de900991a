#include "modelc/runtime/exact/linear_forms.hpp"

#include <algorithm>
#include <cmath>

#include "modelc/runtime/algebra.hpp"

namespace modelc::runtime {
namespace {

using kernel::LinearList;

constexpr Index kUnknown = -1;
/// What is left of a sum, relative to its terms, where it would be zero but for rounding.
constexpr double kRounding = 1e-14;

}  // namespace

std::span<const LinearForms::Term> LinearForms::Listed(Index row) const {
  return {list_->terms.Data() + (row == 0 ? 0 : list_->rows[row - 1].terms_end),
          list_->terms.Data() + list_->rows[row].terms_end};
}

void LinearForms::Add(double weight, const Form& form) {
  pending_.constant += weight * form.constant;
  complete_ &= static_cast<double>(terms_.size()) <= most_terms_;
  for (Index i = form.first; i < form.end && complete_; ++i) {
    const auto [entry, coefficient] = terms_[i];
    if (places_[entry] == kUnknown) {
      places_[entry] = std::ssize(terms_);
      magnitudes_[entry] = 0;
      terms_.push_back({entry, 0});
    }
    terms_[places_[entry]].coefficient += weight * coefficient;
    magnitudes_[entry] += std::abs(weight * coefficient);
  }
}

LinearForms::Form LinearForms::Finish() {
  const auto first = terms_.begin() + pending_.first;
  for (auto term = first; term != terms_.end(); ++term) places_[term->entry] = kUnknown;
  terms_.erase(std::remove_if(
                   first, terms_.end(),
                   [&](const Term& term) { return std::abs(term.coefficient) <= kRounding * magnitudes_[term.entry]; }),
               terms_.end());
  pending_.end = std::ssize(terms_);
  return pending_;
}

LinearForms::Form LinearForms::WriteOut(Index row, double sign, int skipped) {
  for (const Term& term : Listed(row)) {
    if (term.entry != skipped) FormOf(term.entry);
  }
  Begin();
  pending_.constant = sign * list_->rows[row].constant;
  for (const Term& term : Listed(row)) {
    if (term.entry != skipped) Add(sign * term.coefficient, forms_[term.entry]);
  }
  return Finish();
}

// The compiler bounds the depth of the definitions that it lets be written out.
LinearForms::Form LinearForms::FormOf(int entry) {
  if (forms_[entry].first != kUnknown) return forms_[entry];
  if (definitions_[entry] != kUnknown) return forms_[entry] = WriteOut(definitions_[entry], -1, entry);
  terms_.push_back({entry, 1});
  return forms_[entry] = {std::ssize(terms_) - 1, std::ssize(terms_), 0};
}

// Each row loses what the earlier ones predict of its noise. A singular covariance leaves constraints.
void LinearForms::Decorrelate(const LinearList::Block& block) {
  const auto size = static_cast<int>(block.matrix.rows);
  std::vector covariance(block.matrix.data, block.matrix.data + size * size);
  if (block.precision) HostAlgebra().invert(size, block.matrix.data, covariance.data());
  const std::span<Row> rows = std::span(rows_).last(size);
  std::vector<double> shares(size);
  for (int i = 0; i < size; ++i) {
    double* const own = &covariance[i * size];
    const double before = own[i];
    for (int j = 0; j < i; ++j) {
      shares[j] = rows[j].variance > 0 ? own[j] / rows[j].variance : 0;
      for (int k = j; k < size; ++k) own[k] -= shares[j] * covariance[j * size + k];
    }
    rows[i].variance = own[i] > 100 * kRounding * before ? own[i] : 0;
    Begin();
    Add(1, rows[i].form);
    for (int j = 0; j < i; ++j) {
      if (shares[j] != 0) Add(-shares[j], rows[j].form);
    }
    rows[i].form = Finish();
  }
}

// A row ties all its entries to each other. A chain of partial sums, each a new entry, ties only neighbours.
void LinearForms::BreakLongRows() {
  constexpr Index kLong = 200;
  constexpr Index kLink = 4;
  constexpr std::size_t kFew = 4;
  std::vector<std::size_t> long_rows;
  for (std::size_t row = 0; row < rows_.size() && long_rows.size() <= kFew; ++row) {
    if (rows_[row].form.end - rows_[row].form.first > kLong) long_rows.push_back(row);
  }
  if (long_rows.size() > kFew) return;
  for (const std::size_t row : long_rows) {
    const Form whole = rows_[row].form;
    std::ranges::sort(terms_.begin() + whole.first, terms_.begin() + whole.end, {}, &Term::entry);
    for (Index first = whole.first; first < whole.end; first += kLink) {
      Form link{std::ssize(terms_), 0, 0};
      if (first > whole.first) terms_.push_back({Entries() - 1, 1});
      for (Index i = first; i < std::min(first + kLink, whole.end); ++i) terms_.push_back(terms_[i]);
      if (first + kLink >= whole.end) {
        rows_[row].form = {link.first, std::ssize(terms_), whole.constant};
        break;
      }
      terms_.push_back({Entries(), -1});
      link.end = std::ssize(terms_);
      rows_.push_back({link, 0, rows_[row].statement});
      places_.push_back(kUnknown);
      magnitudes_.push_back(0);
    }
  }
}

bool LinearForms::Load(const LinearList& list, double most_terms) {
  list_ = &list;
  most_terms_ = most_terms;
  complete_ = true;
  terms_.clear();
  rows_.clear();
  sites_.clear();
  definitions_.assign(list.elements, kUnknown);
  forms_.assign(list.elements, {kUnknown});
  places_.assign(list.elements, kUnknown);
  magnitudes_.resize(list.elements);
  for (Index row = 0; row < list.rows.Size(); ++row) {
    if (list.rows[row].defines != LinearList::kNone) definitions_[list.rows[row].defines] = row;
  }
  const LinearList::Block* block = list.blocks.begin();
  for (Index row = 0; row < list.rows.Size(); ++row) {
    const LinearList::Row& listed = list.rows[row];
    if (listed.defines == LinearList::kNone && listed.variance < kernel::kInfinity)
      rows_.push_back({WriteOut(row, 1, LinearList::kNone), listed.variance, listed.statement});
    if (block != list.blocks.end() && block->rows_end == row + 1) Decorrelate(*block++);
  }
  BreakLongRows();
  return complete_;
}

double LinearForms::AddSites(std::span<const int> entries, std::span<const int> needed) {
  struct Use {
    int rows = 0;
    int row = 0;  // The exclusive or of their numbers.
    int others = 0;
  };
  std::vector<Use> uses(Entries());
  for (int row = 0; row < std::ssize(rows_); ++row) {
    for (const Term& term : TermsOf(rows_[row].form)) {
      ++uses[term.entry].rows;
      uses[term.entry].row ^= row;
    }
  }
  for (const int entry : needed) uses[entry].others = 2;
  sites_.reserve(entries.size());
  for (const int entry : entries) {
    sites_.push_back({FormOf(entry), 0, LinearList::kNone});
    for (const Term& term : TermsOf(sites_.back().form)) ++uses[term.entry].others;
  }
  const auto is_own = [&](const Term& term) {
    const Use& use = uses[term.entry];
    return use.rows == 1 && use.others == 1 && rows_[use.row].variance > 0;
  };
  double log_volume = 0;
  for (Row& site : sites_) {
    while (complete_) {
      const std::span<const Term> terms = TermsOf(site.form);
      const auto own = std::ranges::find_if(terms, is_own);
      if (own == terms.end()) break;
      const int number = uses[own->entry].row;
      Row& noise = rows_[number];
      const double lead = std::ranges::find(TermsOf(noise.form), own->entry, &Term::entry)->coefficient;
      const double share = own->coefficient / lead;
      if (std::abs(lead) != 1) log_volume -= std::log(std::abs(lead));
      for (const Term& term : TermsOf(noise.form)) {
        Use& use = uses[term.entry];
        use = {use.rows - 1, use.row ^ number, use.others + 1};
      }
      Begin();
      Add(1, site.form);
      Add(-share, noise.form);
      site = {Finish(), site.variance + share * share * noise.variance, site.statement};
      noise.variance = kernel::kInfinity;
    }
  }
  std::erase_if(rows_, [](const Row& row) { return row.variance == kernel::kInfinity; });
  return log_volume;
}

}  // namespace modelc::runtime
