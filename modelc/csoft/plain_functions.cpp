// The functions of csoft.hpp on plain numbers, vectors and matrices.

#include "modelc/csoft.hpp"
#include "modelc/runtime/distributions/internal/checks.hpp"
#include "modelc/runtime/distributions/internal/linear_algebra.hpp"
#include "modelc/runtime/distributions/internal/log_weights.hpp"

namespace modelc {

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

Vector Softmax(const Vector& scores) {
  dist::RequireAtLeast(scores.Size(), 1, "the number of scores of a Softmax", {});
  Vector probabilities = scores;
  dist::NormaliseLogWeights({probabilities.begin(), probabilities.end()});
  return probabilities;
}

double InnerProduct(const Vector& a, const Vector& b) {
  dist::RequireSize(b.Size(), a.Size(), "the second Vector of an InnerProduct", {});
  return dist::Dot(a, b);
}

Vector operator+(const Vector& a, const Vector& b) {
  dist::RequireSize(b.Size(), a.Size(), "the second Vector of a sum or a difference", {});
  Vector sum = a;
  for (int i = 0; i < sum.Size(); ++i) sum[i] += b[i];
  return sum;
}

Vector operator-(const Vector& a, const Vector& b) { return a + b * -1.0; }

Vector operator*(const Matrix& matrix, const Vector& vector) {
  dist::RequireSize(vector.Size(), matrix.Columns(), "the Vector that a Matrix multiplies", {});
  return dist::Product(matrix, vector);
}

Vector operator*(const Vector& vector, double scalar) {
  Vector product = vector;
  for (double& element : product) element *= scalar;
  return product;
}

Matrix operator*(const Matrix& matrix, double scalar) { return dist::Scaled(matrix, scalar); }

}  // namespace modelc
