#pragma once

#include <map>
#include <optional>

#include "modelc/engine/bound_data.hpp"
#include "modelc/ground/sites.hpp"

namespace modelc::ground {

/// A factor graph with today's data, unrolled into sites. An element is worked out when it is first read, so draws come
/// in the order in which the evidence needs them. The engine must have checked the data, and the stack must be deep.
class GroundModel {
 public:
  static constexpr std::size_t kStackBytes = std::size_t{1} << 29U;

  GroundModel(detail::Snapshot taken, std::size_t most_terms);

  /// The variable's elements, of that shape, come from an earlier step and not from their definitions.
  void Carry(int variable, operators::Shape shape);
  /// Adds every observation and constraint. It comes once, after `Carry` and before `Read`.
  void AddEvidence();
  /// Undefined if the element has no definition.
  Tensor Read(int variable, Index position) { return sites.Settled(Element(variable, position)); }
  /// Where an element that has been read is defined.
  Term Exists(int variable, Index position);
  const detail::Layout& LayoutOf(int variable);
  /// The number of a variable that can be read, or ir::kNone.
  int Find(const detail::Node& node) const;

  const detail::Snapshot snapshot;
  Sites sites;

  /// An argument whose bounds leave its domain.
  struct Risk {
    Term argument;
    Term guard;
    const operators::Callable* function;
    int parameter;
    Location where;
  };
  std::vector<Risk> risks;

 private:
  /// The index of each open range.
  using Indices = boost::container::small_vector<std::pair<int, Index>, 3>;
  struct Instance {  // NOLINT(bugprone-exception-escape): a small vector may allocate as it moves.
    const ir::Statement* statement;
    Indices indices;
  };
  struct Array {
    std::optional<detail::Layout> layout;
    std::multimap<Index, Instance> definitions;
    std::unordered_map<Index, std::optional<Tensor>> elements;  // Empty while it is being worked out.
    std::unordered_map<Index, Term> exists;                     // Unless it always does.
    bool indexed = false;
    bool is_listed = false;  // All its instances are in `definitions`.
  };

  void Walk(std::span<const ir::Region> context, Indices& indices, const std::function<void()>& visit);
  Index SizeOf(int range, const Indices& indices);
  /// Of a definition's target. Nothing if it is out of range.
  std::optional<Index> PositionOf(const ir::Statement& statement, const Indices& indices);
  /// The instances of definitions that may give the element.
  std::vector<Instance> DefinitionsOf(int variable, Index position);
  bool IsObserved(int variable) const;
  bool IsPresent(int variable, Index position) const;
  Tensor Datum(int variable, Index position) const;
  Tensor Element(int variable, Index position);
  Tensor Subscript(const ir::Expr& element, const Indices& indices, std::size_t depth, Index row);
  Tensor Evaluate(const ir::Expr& expr, const Indices& indices);
  Term Scalar(const ir::Expr& expr, const Indices& indices) { return Evaluate(expr, indices)[0]; }
  /// The terms of a statement over its range. Those past a random length are `filler`.
  Tensor Row(const Instance& instance, const ir::Expr& length, double filler);
  /// A site with the instance's place, guard and power.
  Site Enter(const Instance& instance);
  /// Gives the site the law of a statement that has one. Otherwise returns the statement's value.
  std::optional<Tensor> Describe(const Instance& instance, Site& site);
  void Weigh(const Instance& instance);
  /// Throws unless the sizes fit, and notes risks.
  void Admit(const operators::Callable& function, std::span<const Tensor> arguments, const Tensor* result = nullptr);

  std::vector<std::vector<int>> definitions_;
  std::vector<Array> arrays_;
  std::size_t walked_ = 0;
  int depth_ = 0;
  struct Place {
    Location where;
    Term guard;
  };
  Place place_;  // Of what is being evaluated.
};

}  // namespace modelc::ground
