#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "modelc/engine/exact_program.hpp"
#include "modelc/runtime/exact/table_solver.hpp"

namespace modelc::detail {
namespace {

class TableProgram final : public ExactProgram {
 public:
  TableProgram(const BoundData& data, Workshop& workshop, Location where)
      : ExactProgram(data.graph, data, workshop, where), solver_(list_, workshop.options.threads) {}

  bool IsForest(Index members) const override {
    return !list_.too_large && list_.members.Size() >= members &&
           detail::IsForest(
               list_.elements, list_.rows.Size(), [&](Index row) { return list_.rows[row].members_end; },
               [&](Index i) { return list_.members[i].element; });
  }

  // The first question about some data gets only what it needs, unless everything is cheap. Others are then likely to
  // follow, so the second gets everything, if that is affordable.
  Solution Marginals(Slice slice) override {
    constexpr double kCheap = 1e6;
    if (list_.too_large) return Solution::kOutOfReach;
    if (answered_all_ || answered_ == slice) return Solution::kFound;
    std::vector<Slice> all;
    for (const int variable : program.source.stored) {
      if (data_.graph.variables[variable].kept) all.push_back({variable, 0, data_.LayoutOf(variable).count});
    }
    const bool asks_all = all == std::vector{slice} || !data_.reaches.empty();
    const Solution outcome =
        Solve(all, /*evidence=*/true, answered_ || asks_all ? budget_.work : std::min(kCheap, budget_.work));
    answered_all_ = outcome == Solution::kFound;
    if (outcome != Solution::kOutOfReach || !data_.reaches.empty()) return outcome;
    const bool evidence = slice.variable == ir::kNone;
    const Solution own = Solve(std::span(&slice, evidence ? 0 : 1), evidence, budget_.work);
    if (own == Solution::kFound) answered_ = slice;
    return own;
  }

  // The best state is kept, since its elements may be asked for one by one.
  Solution Collect(bool best) override {
    if (best && best_) {
      log_weight_ = best_->log_weight;
      return Solution::kFound;
    }
    const Solution outcome = solver_.Collect(best, budget_);
    log_weight_ = solver_.LogEvidence();
    if (best && outcome == Solution::kFound) best_ = {solver_.Trace(nullptr), log_weight_};
    return outcome;
  }

  void Trace(Rng* rng, Slice slice, double* values) override {
    const std::vector<int>& states = rng != nullptr ? solver_.Trace(rng) : best_->states;
    for (int number = NumberOf(slice.variable, slice.first), end = NumberOf(slice.variable, slice.end); number < end;
         ++number)
      *values++ = states[number] < StatesOf(number) ? states[number] + LowOf(slice.variable) : std::nan("");
  }

  // Like a marginal, it is given the branches in which the elements exist.
  Solution Joint(std::span<const Slice> elements, std::vector<int>& sizes, std::vector<double>& numbers) override {
    if (list_.too_large) return Solution::kOutOfReach;
    std::vector<int> members;
    std::vector<runtime::Axis> axes;
    double entries = 1;
    for (const Slice& element : elements) {
      members.push_back(NumberOf(element.variable, element.first));
      axes.push_back({members.back(), solver_.Graph().SizeOf(members.back()), 0});
      entries *= axes.back().size;
    }
    if (4 * entries > budget_.numbers) return Solution::kOutOfReach;
    std::vector<double> weights;
    if (const Solution outcome = solver_.Joint(members, budget_, weights); outcome != Solution::kFound) return outcome;
    runtime::MakeDense(axes);
    for (runtime::Axis& axis : axes) sizes.push_back(axis.size = StatesOf(axis.variable));
    ForEachEntry(runtime::Tensor{weights.data(), axes}, [&](double weight) { numbers.push_back(weight); });
    return std::reduce(numbers.begin(), numbers.end()) > 0 ? Solution::kFound : Solution::kOutOfReach;
  }

  std::vector<Instance> Blame() override {
    std::vector<int> suspects;
    for (int row = 0; row < list_.rows.Size(); ++row) {
      const kernel::TableList::Traits& traits = list_.rows[row].traits;
      const ir::Statement& statement = data_.graph.statements[traits.statement];
      // A network's tables are its structure, as definitions are.
      if (!traits.defines && (statement.kind != ir::Statement::Kind::kReduce || statement.IsDeterministic()))
        suspects.push_back(row);
    }
    std::vector<Instance> culprits;
    for (const int row : solver_.Blame(std::move(suspects), budget_)) {
      const int statement = list_.rows[row].traits.statement;
      const auto* first =
          std::ranges::lower_bound(list_.rows, statement, {}, [](const auto& each) { return each.traits.statement; });
      culprits.push_back({statement, &list_.rows[row] - first});
    }
    return culprits;
  }

 private:
  struct Best {
    std::vector<int> states;
    double log_weight;
  };

  void Fill(kernel::Settings settings) override {
    list_.most_entries = budget_.numbers / 2;
    settings.list = &list_;
    kernel::Status status;
    program.Run(settings, status);
    solver_.Load();
    answered_.reset();
    best_.reset();
    answered_all_ = false;
  }

  int StatesOf(int number) const {
    return solver_.Graph().SizeOf(number) - (solver_.Graph().MayBeAbsent(number) ? 1 : 0);
  }
  double LowOf(int variable) const {
    return data_.graph.variables[variable].type == ir::Type::kInt ? data_.states[variable].low : 0;
  }

  Solution Solve(std::span<const Slice> slices, bool evidence, double work) {
    std::vector<bool> wanted(list_.elements);
    for (const auto [variable, first, end] : slices)
      std::fill_n(wanted.begin() + NumberOf(variable, first), end - first, true);
    const Solution outcome =
        solver_.Marginals(wanted, evidence, {budget_.numbers - static_cast<double>(list_.entries.Size()), work});
    if (outcome != Solution::kFound) return outcome;
    if (evidence) log_weight_ = solver_.LogEvidence();
    return std::ranges::all_of(slices, [&](Slice slice) { return Write(slice); }) ? outcome : Solution::kOutOfReach;
  }

  /// Returns false if an element exists only in a branch that is impossible, of which the joint says nothing.
  bool Write(Slice slice) {
    const ir::Variable& variable = data_.graph.variables[slice.variable];
    const bool odds = variable.type == ir::Type::kBool;
    const int width = odds ? 1 : variable.capacity;
    double* belief = Publish(slice.variable, odds ? kernel::Format::kOdds : kernel::Format::kWeights, width).data() +
                     slice.first * width;
    for (int number = NumberOf(slice.variable, slice.first), end = NumberOf(slice.variable, slice.end); number < end;
         ++number, belief += width) {
      const std::span<const double> weights = solver_.MarginalOf(number).first(StatesOf(number));
      if (weights.empty()) {
        std::fill_n(belief, width, 1);
      } else if (!(std::ranges::max(weights) > 0)) {
        return false;
      } else if (odds) {
        *belief = weights[1] / weights[0];
      } else {
        std::fill(std::ranges::copy(weights, belief).out, belief + width, 0);
      }
    }
    return true;
  }

  kernel::TableList list_;
  runtime::TableSolver solver_;
  std::optional<Slice> answered_;
  std::optional<Best> best_;
  bool answered_all_ = false;
};

}  // namespace

std::unique_ptr<ExactProgram> MakeTableProgram(const BoundData& data, Workshop& workshop, Location where) {
  return std::make_unique<TableProgram>(data, workshop, where);
}

}  // namespace modelc::detail
