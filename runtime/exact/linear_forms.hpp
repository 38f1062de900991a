#pragma once

#include <span>
#include <vector>

#include "modelc/runtime/kernel/linear_list.hpp"

namespace modelc::runtime {

using kernel::Index;

/// The rows of a linear model with its definitions written out, and with independent noises.
class LinearForms {
 public:
  using Term = kernel::LinearList::Term;

  /// The sum of the terms, each of another entry, and the constant.
  struct Form {
    Index first = 0;
    Index end = 0;
    double constant = 0;
  };
  /// The form is Gaussian noise. A variance of zero makes it a constraint.
  struct Row {
    Form form;
    double variance;
    int statement;
  };

  /// Returns false if they would have more than `most_terms` terms.
  bool Load(const kernel::LinearList& list, double most_terms);

  /// Adds a site on each of the entries. Noise that only one of them sees is taken out of the rows and becomes its
  /// variance, unless that would lose an entry which is `needed`. Returns the log of the volume that this changes.
  double AddSites(std::span<const int> entries, std::span<const int> needed);
  const std::vector<Row>& Sites() const { return sites_; }

  /// Those of the list, and then some partial sums.
  int Entries() const { return static_cast<int>(places_.size()); }
  /// False if some form has been cut short at that limit.
  bool Complete() const { return complete_; }

  const std::vector<Row>& Rows() const { return rows_; }
  /// Valid until the next call of `FormOf`.
  std::span<const Term> TermsOf(const Form& form) const {
    return {terms_.data() + form.first, terms_.data() + form.end};
  }
  /// An entry, in terms of those that no definition writes out.
  Form FormOf(int entry);

 private:
  std::span<const Term> Listed(Index row) const;
  void Begin() { pending_ = {std::ssize(terms_), 0, 0}; }
  void Add(double weight, const Form& form);
  Form Finish();
  Form WriteOut(Index row, double sign, int skipped);
  void BreakLongRows();
  void Decorrelate(const kernel::LinearList::Block& block);

  const kernel::LinearList* list_ = nullptr;
  double most_terms_ = 0;
  bool complete_ = true;
  std::vector<Term> terms_;
  std::vector<Row> rows_;
  std::vector<Row> sites_;
  std::vector<Index> definitions_;  // These four are by entry.
  std::vector<Form> forms_;
  std::vector<Index> places_;
  std::vector<double> magnitudes_;
  Form pending_;
};

}  // namespace modelc::runtime
