#include "modelc/runtime/anderson.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <array>

#include "modelc/runtime/packing.hpp"
#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::runtime {

struct Anderson::History {
  Eigen::MatrixXd states;  // Rings: one column for each result.
  Eigen::MatrixXd residuals;
  Eigen::MatrixXd gram;
  Eigen::Index seen = 0;

  /// The columns that have been written.
  auto Filled() {
    const auto of = [&](Eigen::MatrixXd& ring) {
      return std::span(ring.data(), ring.rows() * std::min(seen, ring.cols()));
    };
    return std::tuple(of(states), of(residuals), of(gram));
  }
};

Anderson::Anderson() : history_(std::make_unique<History>()) {}
Anderson::~Anderson() = default;

void Anderson::Reset(std::size_t state_size, std::size_t residual_size, int depth) {
  history_->states.resize(static_cast<Eigen::Index>(state_size), depth);
  history_->residuals.resize(static_cast<Eigen::Index>(residual_size), depth);
  history_->gram.setZero(depth, depth);
  history_->seen = 0;
}

void Anderson::Save(std::string& bytes) const {
  History& history = *history_;
  detail::Pack(bytes, history.states.rows(), history.residuals.rows(), history.states.cols(), history.seen,
               history.Filled());
}

void Anderson::Restore(std::string_view& bytes) {
  std::array<Eigen::Index, 3> sizes{};
  detail::Unpack(bytes, sizes);
  Reset(sizes[0], sizes[1], static_cast<int>(sizes[2]));
  detail::Unpack(bytes, history_->seen);
  auto filled = history_->Filled();
  detail::Unpack(bytes, filled);
}

std::span<double> Anderson::NextState() {
  Eigen::MatrixXd& states = history_->states;
  return {states.col(history_->seen % states.cols()).data(), static_cast<std::size_t>(states.rows())};
}

std::span<const double> Anderson::Newest() const {
  const Eigen::MatrixXd& states = history_->states;
  return {states.col((history_->seen - 1) % states.cols()).data(), static_cast<std::size_t>(states.rows())};
}

std::span<const double> Anderson::Mix(std::span<const double> residual,
                                      const std::function<void(std::span<double>)>& add_up) {
  auto& [states, residuals, gram, seen] = *history_;
  const Eigen::Index newest = seen++ % states.cols();
  const Eigen::Index count = std::min(seen, states.cols());
  residuals.col(newest) = Eigen::Map<const Eigen::VectorXd>(residual.data(), residuals.rows());
  gram.col(newest).head(count) = residuals.leftCols(count).transpose() * residuals.col(newest);
  if (add_up) add_up({gram.col(newest).data(), static_cast<std::size_t>(count)});
  gram.row(newest) = gram.col(newest).transpose().eval();

  // Minimises c' G c subject to sum(c) = 1. The ridge bounds c where the residuals are nearly dependent.
  Eigen::MatrixXd system = gram.topLeftCorner(count, count);
  system.diagonal() *= 1 + 1e-12;
  Eigen::VectorXd shares = system.ldlt().solve(Eigen::VectorXd::Ones(count));
  shares /= shares.sum();
  if (!shares.allFinite()) shares = Eigen::VectorXd::Unit(count, newest);

  // Differences from the newest state keep what has already converged exactly as it is.
  const std::span<double> mixed = NextState();  // The oldest, which is not needed again.
  RunInPieces(threads, states.rows(), [&](Eigen::Index start, Eigen::Index length) {
    WithWidest([&] {
      constexpr Eigen::Index kBlock = 256;
      for (Eigen::Index first = start; first < start + length; first += kBlock) {
        const Eigen::Index size = std::min(kBlock, start + length - first);
        const double* base = &history_->states(first, newest);
        double change[kBlock]{};
        for (Eigen::Index i = 0; i < count; ++i) {
          const double* state = &history_->states(first, i);
          const double share = shares[i];
          for (Eigen::Index j = 0; i != newest && j < size; ++j) change[j] += share * (state[j] - base[j]);
        }
        std::transform(base, base + size, change, &mixed[first], std::plus());
      }
    });
  });
  return mixed;
}

}  // namespace modelc::runtime
