#include "modelc/runtime/exact/table_solver.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <ranges>

#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/range_watch.hpp"

namespace modelc::runtime {
namespace {

using kernel::kInfinity;
using Keep = Reduction::Keep;

constexpr int kNone = JoinTree::kNone;
constexpr std::size_t kMostPlans = 6;

/// Which entries are zero, and which equal the one before. That is what of their values can make a graph simpler.
std::vector<std::uint8_t> OutlineOf(const kernel::TableList& list) {
  std::vector<std::uint8_t> outline(list.entries.Size());
  const double* const entries = list.entries.Data();
  for (std::size_t i = 0; i < outline.size(); ++i)
    outline[i] = (entries[i] == 0 ? 1 : 0) + (entries[i] == -kInfinity ? 2 : 0) +
                 (i > 0 && entries[i] == entries[i - 1] ? 4 : 0);
  return outline;
}

}  // namespace

void TableSolver::Load() {
  if (list_.too_large || (!graph_.Arrange(list_) && !starts_.empty())) return;
  plans_.clear();
  refusals_.clear();
  starts_.assign(1, 0);
  for (int element = 0; element < graph_.Variables(); ++element)
    starts_.push_back(starts_.back() + graph_.SizeOf(element));
}

const TableSolver::Plan& TableSolver::PlanFor(const Question& question) {
  std::vector<bool> key{question.reads};
  key.reserve(2 * graph_.Variables() + graph_.Factors());
  for (int factor = 0; factor < graph_.Factors(); ++factor) key.push_back(reduction_.Remains(factor));
  std::vector<bool> read(graph_.Variables());
  for (int element = 0; element < graph_.Variables(); ++element) {
    read[element] = question.reads && question.wanted[element] && !reduction_.IsLoose(element);
    key.push_back(reduction_.IsLoose(element));
    key.push_back(read[element]);
  }
  const auto found = std::ranges::find_if(plans_, [&](const Plan& plan) {
    return plan.key == key && std::ranges::equal(plan.open, question.open) && plan.budget.work == question.budget.work;
  });
  if (found != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, found);
    return plans_.front();
  }
  Plan plan{std::move(key), {question.open.begin(), question.open.end()}, question.budget};
  for (int factor = 0; factor < graph_.Factors(); ++factor) {
    if (!reduction_.Remains(factor)) continue;
    plan.factors.push_back(factor);
    plan.tree.AddLeaf(reduction_.Slice(factor).axes);
  }
  plan.affordable = plan.tree.Grow(graph_.Variables(), question.open, read, /*piecemeal=*/question.reads,
                                   {question.budget.numbers - graph_.Entries(), question.budget.work});
  if (!plan.affordable) plan.tree = {};
  if (plans_.size() == kMostPlans) plans_.pop_back();
  return plans_.emplace_front(std::move(plan));
}

Tensor TableSolver::TensorOf(const Desk& desk, int node) {
  const Plan& plan = plans_.front();
  if (node == kNone) return {&one_, {}};
  return {
      node < plan.tree.leaves ? reduction_.Slice(plan.factors[node]).data : desk.room + plan.tree.nodes[node].offset,
      plan.tree.AxesOf(node)};
}

double TableSolver::CollectPart(Desk& desk, std::span<const int> part) {
  const JoinTree& tree = plans_.front().tree;
  double log_weight = 0;
  for (const int node : part) {
    const Tensor own = TensorOf(desk, node);
    log_weight += desk.contractor.Contract(arithmetic_, own, TensorOf(desk, tree.nodes[node].left),
                                           TensorOf(desk, tree.nodes[node].right));
    if (log_weight == -kInfinity) break;
    if (own.axes.empty()) log_weight += arithmetic_ == Arithmetic::kSum ? std::log(*own.data) : *own.data;
  }
  return log_weight;
}

// Once a part's marginals are read, its tables are done with. Draws and joints need those of all the parts.
Solution TableSolver::Attempt(const Question& question) {
  one_ = arithmetic_ == Arithmetic::kSum ? 1 : 0;
  log_weight_ = graph_.Fill(list_, arithmetic_ != Arithmetic::kSum, ignored_);
  if (log_weight_ > -kInfinity) log_weight_ += reduction_.Run(graph_, arithmetic_, question.wanted, question.keep);
  if (log_weight_ == -kInfinity) return Solution::kImpossible;
  if (!(log_weight_ < kInfinity)) return Solution::kOutOfReach;
  const Plan& plan = PlanFor(question);
  if (!plan.affordable) return Solution::kOutOfReach;
  const JoinTree& tree = plan.tree;
  const Index room = tree.entries + tree.scratch;
  const double rooms =
      question.reads ? (question.budget.numbers - graph_.Entries()) / static_cast<double>(room + 1) : kInfinity;
  const int desks =
      tree.parts.size() < 2
          ? 1
          : static_cast<int>(std::clamp<double>(
                rooms, 1, std::min<double>(CountThreads(threads_), static_cast<double>(tree.parts.size()))));
  while (std::ssize(desks_) < desks) desks_.emplace_back();
  for (int i = 0; i < desks; ++i) {
    kernel::Buffer<double>& buffer = desks_[question.reads ? i : 0].own_room;
    buffer.Replace(room);
    desks_[i].room = buffer.Data();
    desks_[i].contractor.threads = threads_;
  }
  marginals_.resize(starts_.back() + 1);
  std::vector<double> logs(tree.parts.size());
  std::atomic<std::size_t> next = 0;
  RunTasks(desks, desks, [&](std::int64_t desk) {
    for (std::size_t i = next++; i < logs.size(); i = next++) {
      logs[i] = CollectPart(desks_[desk], tree.parts[i]);
      if (question.reads && logs[i] > -kInfinity) Distribute(desks_[desk], tree.parts[i]);
    }
  });
  while (desks_.size() > 1) desks_.pop_back();
  log_weight_ = std::accumulate(logs.begin(), logs.end(), log_weight_);
  return log_weight_ == -kInfinity ? Solution::kImpossible : Solution::kFound;
}

Solution TableSolver::Answer(const Question& question, bool best, const std::function<void()>& finish) {
  if (list_.too_large || graph_.Entries() > question.budget.numbers) return Solution::kOutOfReach;
  Solution outcome = Solution::kFound;
  const auto run = [&] {
    outcome = Attempt(question);
    if (outcome == Solution::kFound) finish();
  };
  arithmetic_ = best ? Arithmetic::kLogMax : Arithmetic::kSum;
  if (LeavesRange(run) && !best) {
    arithmetic_ = Arithmetic::kLogSum;
    LeavesRange(run);
  }
  if (outcome != Solution::kOutOfReach || question.keep != Keep::kDoubtful ||
      std::ranges::count(question.wanted, false) == 0)
    return outcome;
  return Answer({question.wanted, question.open, question.reads, Keep::kNone, question.budget}, best, finish);
}

void TableSolver::MakeLinear(std::span<double> weights) const {
  if (arithmetic_ == Arithmetic::kSum) return;
  for (double& weight : weights) weight = std::exp(weight);
}

void TableSolver::ReadMarginals(Desk& desk, int node, const Tensor& down) {
  const JoinTree& tree = plans_.front().tree;
  for (int element = tree.nodes[node].first_reading; element != kNone; element = tree.next_reading[element]) {
    const Axis axis{element, graph_.SizeOf(element), 1};
    const std::span marginal(&marginals_[starts_[element]], axis.size);
    desk.contractor.Contract(arithmetic_, {marginal.data(), {&axis, 1}}, TensorOf(desk, node), down);
    MakeLinear(marginal);
  }
}

// The message down to a node takes the place of the node's own entries, once its sibling has had them.
void TableSolver::Distribute(Desk& desk, std::span<const int> nodes) {
  const JoinTree& tree = plans_.front().tree;
  for (const int node : nodes | std::views::reverse) {
    if (!tree.nodes[node].descended) continue;
    const int parts[]{tree.nodes[node].left, tree.nodes[node].right};
    Tensor downs[2]{};
    double* room = desk.room + tree.entries;
    for (int side = 0; side < 2; ++side) {
      const int part = parts[side];
      if (part == kNone || !tree.nodes[part].descended) continue;
      desk.axes[side].assign(tree.AxesOf(part).begin(), tree.AxesOf(part).end());
      MakeDense(desk.axes[side]);
      const bool in_place = side == 1 && part >= tree.leaves && tree.nodes[part].first_reading == kNone;
      downs[side] = {in_place ? TensorOf(desk, part).data : room, desk.axes[side]};
      desk.contractor.Contract(arithmetic_, downs[side], TensorOf(desk, tree.nodes[node].rank == 0 ? kNone : node),
                               TensorOf(desk, parts[1 - side]));
      ReadMarginals(desk, part, downs[side]);
      room += tree.nodes[part].size;
    }
    for (int side = 0; side < 2; ++side) {
      if (downs[side].data != nullptr && parts[side] >= tree.leaves &&
          downs[side].data != TensorOf(desk, parts[side]).data)
        std::copy_n(downs[side].data, tree.nodes[parts[side]].size, TensorOf(desk, parts[side]).data);
    }
  }
}

Solution TableSolver::Marginals(const std::vector<bool>& wanted, bool evidence, Budget budget) {
  const auto is_this = [&](const Refusal& refusal) {
    return refusal.evidence == evidence && refusal.work == budget.work && refusal.wanted == wanted &&
           refusal.outline == OutlineOf(list_);
  };
  if (!list_.too_large && std::ranges::any_of(refusals_, is_this)) return Solution::kOutOfReach;
  const Solution outcome =
      Answer({wanted, {}, true, evidence ? Keep::kAll : Keep::kDoubtful, budget}, /*best=*/false, [&] {
        for (int element = 0; element < graph_.Variables(); ++element) {
          if (!wanted[element] || !reduction_.IsLoose(element)) continue;
          const int known = reduction_.StateOf(element);
          for (int state = 0; state < graph_.SizeOf(element); ++state)
            marginals_[starts_[element] + state] = known == Reduction::kFree || known == state ? 1 : 0;
        }
      });
  if (outcome == Solution::kOutOfReach && !list_.too_large && !plans_.empty() && !plans_.front().affordable) {
    if (refusals_.size() == kMostPlans) refusals_.clear();
    refusals_.push_back({wanted, evidence, budget.work, OutlineOf(list_)});
  }
  return outcome;
}

Solution TableSolver::Joint(std::span<const int> elements, Budget budget, std::vector<double>& weights) {
  if (list_.too_large) return Solution::kOutOfReach;
  std::vector<bool> wanted(graph_.Variables());
  std::vector<Axis> axes;
  for (const int element : elements) {
    wanted[element] = true;
    axes.push_back({element, graph_.SizeOf(element), 0});
  }
  return Answer({wanted, elements, false, Keep::kDoubtful, budget}, /*best=*/false, [&] {
    Desk& desk = desks_[0];
    weights.assign(MakeDense(axes), 0);
    Tensor slice{weights.data(), {}};
    std::vector<Axis> free;
    for (const Axis& axis : axes) {
      const int state = reduction_.StateOf(axis.variable);
      state == Reduction::kFree ? free.push_back(axis) : static_cast<void>(slice.data += state * axis.stride);
    }
    slice.axes = free;
    std::vector<Axis> dense = free;
    std::vector<double> joint(MakeDense(dense));
    desk.contractor.Contract(arithmetic_, {joint.data(), dense}, TensorOf(desk, plans_.front().tree.open_root),
                             TensorOf(desk, kNone));
    MakeLinear(joint);
    const double* next = joint.data();
    ForEachEntry(slice, [&](double& weight) { weight = *next++; });
  });
}

Solution TableSolver::Collect(bool best, Budget budget) {
  return Answer({std::vector(list_.elements, true), {}, false, Keep::kAll, budget}, best, [] {});
}

// The variables that a node keeps have their states by now. Those that it sums out get theirs from its two parts.
void TableSolver::TraceNode(int node, Rng* rng) {
  Desk& desk = desks_[0];
  const JoinTree::Node& parent = plans_.front().tree.nodes[node];
  Tensor parts[]{TensorOf(desk, parent.left), TensorOf(desk, parent.right)};
  Axis summed[128];
  std::size_t rank = 0;
  for (int side = 0; side < 2; ++side) {
    desk.axes[side].clear();
    for (const Axis& axis : parts[side].axes) {
      if (states_[axis.variable] != Reduction::kFree) {
        parts[side].data += states_[axis.variable] * axis.stride;
        continue;
      }
      desk.axes[side].push_back(axis);
      if (std::ranges::count(summed, summed + rank, axis.variable, &Axis::variable) == 0) summed[rank++] = axis;
    }
    parts[side].axes = desk.axes[side];
  }
  if (rank == 0) return;
  const std::span axes(summed, rank);
  chances_.resize(MakeDense(axes));
  desk.contractor.Contract(arithmetic_, {chances_.data(), axes}, parts[0], parts[1]);
  Index chosen = std::ranges::max_element(chances_) - chances_.begin();
  if (rng != nullptr) {
    MakeLinear(chances_);
    double rest = rng->Uniform() * std::reduce(chances_.begin(), chances_.end());
    for (Index i = 0; i < std::ssize(chances_) && rest > 0; ++i) {
      rest -= chances_[i];
      if (rest <= 0) chosen = i;
    }
  }
  for (const Axis& axis : axes) states_[axis.variable] = static_cast<int>(chosen / axis.stride % axis.size);
}

const std::vector<int>& TableSolver::Trace(Rng* rng) {
  states_.resize(graph_.Variables());
  for (int element = 0; element < graph_.Variables(); ++element) {
    int& state = states_[element] = reduction_.StateOf(element);
    if (state == Reduction::kFree && reduction_.IsLoose(element))
      state = rng == nullptr ? 0 : static_cast<int>((*rng)() % graph_.SizeOf(element));
  }
  const JoinTree& tree = plans_.front().tree;
  for (int node = static_cast<int>(tree.nodes.size()) - 1; node >= tree.leaves; --node) TraceNode(node, rng);
  return states_;
}

// Lets go of ever smaller groups of suspects, for as long as the rest are still impossible.
std::vector<int> TableSolver::Blame(std::vector<int> suspects, Budget budget) {
  constexpr int kMostTrials = 300;
  ignored_.assign(list_.rows.Size(), false);
  const std::vector<bool> nothing(graph_.Variables());
  int trials = 0;
  for (std::size_t group = suspects.size(); group > 0; group = group == 1 ? 0 : (group + 1) / 2) {
    for (std::size_t first = 0; first < suspects.size() && trials++ < kMostTrials;) {
      const auto some = std::span(suspects).subspan(first, std::min(group, suspects.size() - first));
      for (const int row : some) ignored_[row] = true;
      if (Marginals(nothing, /*evidence=*/true, budget) == Solution::kImpossible) {
        suspects.erase(suspects.begin() + static_cast<Index>(first),
                       suspects.begin() + static_cast<Index>(first + some.size()));
        continue;
      }
      for (const int row : some) ignored_[row] = false;
      first += group;
    }
  }
  ignored_.clear();
  return suspects;
}

}  // namespace modelc::runtime
