#include "modelc/runtime/algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <cmath>
#include <cstring>
#include <limits>

#include "modelc/runtime/kernel/matrix.hpp"

namespace modelc::runtime {
namespace {

using Any = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Kept from call to call, so that a sweep allocates nothing.
struct Workspace {
  Any matrix;
  Eigen::LLT<Any> cholesky;
  Eigen::PartialPivLU<Any> lu;
};
thread_local Workspace workspace;

template <int kSize>
bool InvertSmall(const double* entries, double* inverse, double& log_determinant) {
  auto matrix = kernel::CopyOf<kernel::Square<kSize>>({entries, kSize, kSize});
  const double determinant = kernel::Eliminate</*kSymmetric=*/true>(matrix);
  if (determinant == 0) return false;
  std::memcpy(inverse, &matrix, sizeof matrix);
  log_determinant = std::log(determinant);
  return true;
}

double Invert(int size, const double* entries, double* result) {
  double log_determinant = std::numeric_limits<double>::quiet_NaN();
  constexpr decltype(&InvertSmall<1>) kSmall[]{InvertSmall<1>, InvertSmall<2>, InvertSmall<3>, InvertSmall<4>};
  if (size <= kernel::kMostEliminated && kSmall[size - 1](entries, result, log_determinant)) return log_determinant;

  auto& [matrix, cholesky, lu] = workspace;
  Eigen::Map<Any> inverse(result, size, size);
  matrix = Eigen::Map<const Any>(entries, size, size);
  const auto pivots = cholesky.compute(matrix).matrixLLT().diagonal().array();
  if (cholesky.info() == Eigen::Success && (pivots.square() > 1e-14 * matrix.diagonal().array()).all()) {
    cholesky.solveInPlace(inverse.setIdentity());
    return 2 * pivots.log().sum();
  }
  matrix.diagonal().array() += (1e-9 * matrix.diagonal().array().abs()).max(1e-30);
  inverse = lu.compute(matrix).solve(Any::Identity(size, size));
  return log_determinant;
}

void Solve(int size, const double* entries, double* vectors, int count) {
  Eigen::Map<Eigen::MatrixXd> columns(vectors, size, count);
  columns = workspace.lu.compute(Eigen::Map<const Any>(entries, size, size)).solve(columns);
}

void Root(int size, const double* entries, double* root) {
  Eigen::Map<Any>(root, size, size) = workspace.cholesky.compute(Eigen::Map<const Any>(entries, size, size)).matrixU();
}

}  // namespace

const kernel::Algebra& HostAlgebra() {
  static constexpr kernel::Algebra kAlgebra{Invert, Solve, Root};
  return kAlgebra;
}

bool IsPositiveSemidefinite(int size, const double* entries) {
  Any& matrix = workspace.matrix = Eigen::Map<const Any>(entries, size, size);
  if (!matrix.allFinite() || (matrix - matrix.transpose()).norm() > 1e-9 * matrix.norm()) return false;
  matrix.diagonal().array() += 1e-9 * matrix.diagonal().array().abs() + 1e-300;
  return workspace.cholesky.compute(matrix).info() == Eigen::Success;
}

}  // namespace modelc::runtime
