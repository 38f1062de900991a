#include "modelc/runtime/algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <cmath>
#include <limits>

namespace modelc::runtime {
namespace {

template <int kSize>
using Rows = Eigen::Matrix<double, kSize, kSize, kSize == 1 ? Eigen::ColMajor : Eigen::RowMajor>;
using Any = Rows<Eigen::Dynamic>;

/// Kept from call to call, so that a sweep allocates nothing.
struct Workspace {
  Any matrix;
  Eigen::LLT<Any> cholesky;
  Eigen::PartialPivLU<Any> lu;
};
thread_local Workspace workspace;

/// Eigen's closed forms, which are accurate where the matrix is well away from singular.
template <int kSize>
bool InvertSmall(const double* entries, double* inverse, double& log_determinant) {
  const Eigen::Map<const Rows<kSize>> matrix(entries);
  const double determinant = matrix.determinant();
  bool definite =
      matrix.diagonal().minCoeff() > 0 && determinant > 1e-4 * matrix.diagonal().prod() && std::isnormal(determinant);
  if constexpr (kSize >= 3) definite &= matrix.template topLeftCorner<2, 2>().determinant() > 0;
  if constexpr (kSize >= 4) definite &= matrix.template topLeftCorner<3, 3>().determinant() > 0;
  if (!definite) return false;
  Eigen::Map<Rows<kSize>>{inverse} = matrix.inverse();
  log_determinant = std::log(determinant);
  return true;
}

double Invert(int size, const double* entries, double* result) {
  double log_determinant = std::numeric_limits<double>::quiet_NaN();
  constexpr decltype(&InvertSmall<1>) kSmall[]{InvertSmall<1>, InvertSmall<2>, InvertSmall<3>, InvertSmall<4>};
  if (size <= 4 && kSmall[size - 1](entries, result, log_determinant)) return log_determinant;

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

template <int kSize>
bool SolveSmall(const double* entries, double* vectors, int count) {
  const Eigen::Map<const Rows<kSize>> matrix(entries);
  if (const double determinant = matrix.determinant();
      kSize > 2 &&
      !(std::isnormal(determinant) && std::abs(determinant) > 1e-4 * matrix.cwiseAbs().rowwise().maxCoeff().prod()))
    return false;
  const Rows<kSize> inverse = matrix.inverse();
  for (int i = 0; i < count; ++i) {
    Eigen::Map<Eigen::Vector<double, kSize>> column(vectors + i * kSize);
    column = (inverse * column).eval();
  }
  return true;
}

void Solve(int size, const double* entries, double* vectors, int count) {
  constexpr decltype(&SolveSmall<1>) kSmall[]{SolveSmall<1>, SolveSmall<2>, SolveSmall<3>, SolveSmall<4>};
  if (size <= 4 && kSmall[size - 1](entries, vectors, count)) return;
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
