#pragma once

// The passes over the factor graph, in the order in which they run. Each is defined in the file of its name.

#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::ir {

/// Removes the nameless copies that the API makes. `x[t] = draw` becomes a draw of `x[t]`, and a constraint on a
/// result becomes a known target of the statement that computes it.
FactorGraph Coalesce(FactorGraph graph);

/// Where an observed real is a known value in one random branch, rules out the branches that give that value only a
/// density, as for the zeros of a zero-inflated model. So it does where a Gamma's density is infinite.
FactorGraph PreferAtoms(FactorGraph graph);

/// Writes a known bound on Exp(x) as one on x. A known lower bound on an exponential draw that nothing else reads
/// becomes a Poisson count of zero.
FactorGraph SimplifyCensoring(FactorGraph graph);

/// Leaves every variable either wholly observed or wholly random. An array with missing elements becomes a random
/// array and its data, tied together where the data is present.
FactorGraph SplitMissing(FactorGraph graph);

/// Finds what is known, and writes small functions of data or of a few discrete variables into their readers. Larger
/// known values become derived variables. Equal comparisons become one variable.
FactorGraph Fold(FactorGraph graph);

/// Repeats a draw in each branch that defines its probability, rate or scale, if some make that a number. Only a
/// Gaussian belief could hold such a mixture, and it would leave the parameter's domain. A test on a choice of numbers
/// is repeated too.
FactorGraph SplitChoices(FactorGraph graph);

/// Gives each random variable the family of its belief, from the domains of its definitions.
FactorGraph InferFamilies(FactorGraph graph);

/// Joins a known lower and upper bound on a Gaussian, since EP is exact on one factor and not on two.
FactorGraph JoinBounds(FactorGraph graph);

/// Where a one-to-one function of a real is observed, observes that real instead, and weighs by the slope.
FactorGraph InvertObservations(FactorGraph graph);

/// Writes a function of a Gaussian into each observation whose operator takes it, as a Poisson's does Exp. There
/// t Exp(x), for a known t such as an exposure, becomes Exp(x + Log(t)), and 1 / (1 + Exp(-x)) becomes Logistic(x).
FactorGraph JoinLinks(FactorGraph graph);

/// Writes formulas of one real out where they meet again, as in r / (r + t). Messages would take them for independent.
FactorGraph RejoinFormulas(FactorGraph graph);

/// Writes a function of one real into its readers where that saves a projection: every power, and with one reader any
/// function or any formula that would be integrated. A softmax joins the draw that reads it.
FactorGraph InlineFunctions(FactorGraph graph);

/// Drops what no observation, constraint or kept variable depends on, marks what only kept variables depend on as
/// predictions, and sorts the statements so that definitions come before their readers.
/// With `everything`, as max-product needs, no discrete draw is dropped, and nothing is predicted.
FactorGraph Prune(FactorGraph graph, bool everything = false);

/// Throws DefinitionError for a variable with no definition, or one that is defined in terms of itself. What depends
/// on the data is left to the checks.
FactorGraph Validate(FactorGraph graph);

/// Makes every guard known. A random condition becomes a gate on each element that it reads and a guard on their
/// states, and a random index opens a gate unless a table can take it. All the cases that define one variable end up
/// in one gate, wherever that gate can be moved outwards.
FactorGraph LowerGates(FactorGraph graph);

/// The reverse, as far as other passes need: conditions and indices name elements again, not states.
FactorGraph RaiseGates(FactorGraph graph);
/// Opens a gate on each discrete element of one statement, but on its target only if `target`.
Statement OpenAllGates(const FactorGraph& graph, Statement statement, bool target);

/// Needs lowered gates. Turns a comparison of Gaussians into one of their difference with zero.
FactorGraph ExpandComparisons(FactorGraph graph);

/// Adds the variables that let an operator take its arguments: a Gaussian for a real of another family, or a random
/// integer for a known one.
FactorGraph ConvertArguments(FactorGraph graph);

}  // namespace modelc::ir
