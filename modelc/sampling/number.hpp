#pragma once

// Where all particles take one path through a model, they run in lockstep: one run whose numbers have a lane for each.

#include <array>
#include <boost/align/aligned_allocator.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "modelc/csoft/value.hpp"
#include "modelc/runtime/kernel/special.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::sampling {

using csoft::Tag;
using csoft::Value;

/// The particles cannot stay in lockstep, and have to run one by one.
struct Diverges {};

class Ancestry;

/// One number of each particle of some generation.
struct Column {
  std::vector<double, boost::alignment::aligned_allocator<double, 64>> values;
  Ancestry* ancestry;
  std::size_t generation;
};

/// The particles of one batch, and whom each descends from.
class Ancestry {
 public:
  explicit Ancestry(std::size_t lanes) : lanes_(lanes) {}

  std::size_t Lanes() const { return lanes_; }
  std::size_t Generation() const { return forgotten_ + steps_.size(); }
  std::size_t Remembered() const { return steps_.size(); }
  /// No number of an earlier generation may be read afterwards.
  void Forget() {
    forgotten_ = Generation();
    steps_.clear();
  }
  void Resample(std::vector<std::uint32_t> ancestors);
  /// With values that are still to be written. It reuses one that nothing holds any more.
  std::shared_ptr<Column> NewColumn();
  /// For each particle, its ancestor in that generation.
  const std::vector<std::uint32_t>& In(std::size_t generation);

 private:
  std::size_t lanes_;
  std::size_t forgotten_ = 0;
  std::array<std::shared_ptr<Column>, 32> columns_;
  std::size_t replaced_ = 0;
  std::vector<std::vector<std::uint32_t>> steps_;
  std::vector<std::vector<std::uint32_t>> back_;  // For two generations ago, three, and so on.
};

/// A real, or one for each particle. Resampling moves no lanes until they are next read.
class Number {
 public:
  using Pack = kernel::Pack<8>;
  static constexpr std::size_t kWidth = kernel::kLanes<Pack>;

  Number(double value = 0) : value_(value) {}  // NOLINT(google-explicit-constructor)
  /// With lanes that are still to be written.
  explicit Number(Ancestry& ancestry);
  /// From a number of any type, or its lanes.
  explicit Number(const Value& value);
  Value ToValue(csoft::Kind kind = csoft::Kind::kReal) const;

  /// A copy of its lanes, for particles with another history.
  Number In(Ancestry& ancestry) const;

  bool IsShared() const { return !column_; }
  bool Is(double value) const { return IsShared() && value_ == value; }
  /// Throws Diverges if it has lanes.
  double Shared() const;
  Ancestry* Family() const { return column_ ? column_->ancestry : nullptr; }
  /// Null unless it has lanes. They are padded to a whole pack.
  double* Data() const;
  double operator[](std::size_t lane) const { return column_ ? Data()[lane] : value_; }

 private:
  double value_ = 0;
  std::shared_ptr<Column> column_;
};

/// Applies one formula to doubles or to packs. Unless it is short enough to be inlined whole, it must not be `kWide`.
template <bool kWide = true, typename Formula, typename... Numbers>
Number Map(const Formula& formula, const Numbers&... numbers) {
  if ((numbers.IsShared() && ...)) return formula(numbers[0]...);
  Ancestry* ancestry = nullptr;
  ((ancestry = numbers.IsShared() ? ancestry : numbers.Family()), ...);
  Number result(*ancestry);
  [&]<std::size_t... kPositions>(std::index_sequence<kPositions...>) {
    const std::array<const double*, sizeof...(Numbers)> columns{numbers.Data()...};
    const std::array<double, sizeof...(Numbers)> shared{(numbers.IsShared() ? numbers[0] : 0)...};
    double* const out = result.Data();
    const std::size_t lanes = ancestry->Lanes();
    const auto run = [&] {
      // Copies cannot alias what is written, and so stay in registers.
      const auto load = [columns, shared](std::size_t position, std::size_t lane) {
        return columns[position] != nullptr ? kernel::LoadPack<Number::Pack>(columns[position] + lane)
                                            : kernel::Splat<Number::Pack>(shared[position]);
      };
      double* const first = out;
      for (std::size_t lane = 0, end = lanes; lane < end; lane += Number::kWidth) {
        kernel::StorePack<Number::Pack>(first + lane, formula(load(kPositions, lane)...));
      }
    };
    if constexpr (kWide) {
      runtime::WithWidest(run);
    } else {
      run();
    }
  }(std::index_sequence_for<Numbers...>());
  return result;
}

/// One draw for each particle, or a single one if there are no lanes.
template <typename Draw>
Number DrawEach(Ancestry* ancestry, const Draw& draw) {
  if (ancestry == nullptr) return draw(0);
  Number result(*ancestry);
  double* const out = result.Data();
  for (std::size_t lane = 0; lane < ancestry->Lanes(); ++lane) out[lane] = draw(lane);
  return result;
}

Number DrawUniform(Ancestry* ancestry, Rng& rng);
/// With 32 bits each, which is enough to decide a chance that is not tiny.
Number DrawCoarseUniform(Ancestry& ancestry, Rng& rng);
Number DrawGaussian(Ancestry* ancestry, const Number& mean, const Number& variance, Rng& rng);

/// Whether every lane lies strictly between the two.
bool IsWithin(const Number& number, double low, double high = kernel::kInfinity);

Number Choose(const Number& condition, const Number& then, const Number& otherwise);
Number operator+(const Number& a, const Number& b);
Number operator-(const Number& a, const Number& b);
Number operator*(const Number& a, const Number& b);
Number operator/(const Number& a, const Number& b);

}  // namespace modelc::sampling
