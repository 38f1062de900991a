// usage: bench_particles WORKLOAD
// Times a model of particles/ beside a plain filter that is written out for it, on 100 simulated steps.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <modelc/csoft_program.hpp>
#include <numbers>
#include <numeric>

#include "measure.hpp"

namespace {

constexpr int kParticles = 4096;
constexpr int kSteps = 100;

// The plain filters draw from the same generator, which is several times as fast as those of <random>.
using Noise = modelc::Rng;

double LogNormal(double gap, double variance) {
  return -0.5 * (std::log(2 * std::numbers::pi * variance) + gap * gap / variance);
}

// A particle moves, and then gives the log weight of a reading. With `Simulate` it makes a reading up instead.

struct Linear {
  double x = 0;

  void Move(int t, Noise& noise) { x = (t == 0 ? 0 : 0.9 * x) + noise.Normal(); }
  double Weigh(double y) const { return LogNormal(y - x, 1); }
  double Simulate(Noise& noise) const { return x + noise.Normal(); }
};

struct Volatility {
  double h = 0;

  void Move(int t, Noise& noise) { h = t == 0 ? noise.Normal() : 0.95 * h + 0.3 * noise.Normal(); }
  double Weigh(double y) const { return LogNormal(0, 1) - 0.5 * (h + y * y * std::exp(-h)); }
  double Simulate(Noise& noise) const { return std::exp(h / 2) * noise.Normal(); }
};

struct Switching {
  bool wild = false;
  double mean = 0;
  double variance = 1;

  void Move(int t, Noise& noise) {
    wild ^= noise.Uniform() < (t == 0 ? 0.5 : 0.05);
    if (t == 0) return;
    mean *= 0.9;
    variance = 0.81 * variance + (wild ? 4 : 0.1);
  }
  double Weigh(double y) {
    const double log_weight = LogNormal(y - mean, variance + 1);
    variance /= variance + 1;
    mean += variance * (y - mean);
    return log_weight;
  }
  double Simulate(Noise& noise) const { return mean + std::sqrt(variance + 1) * noise.Normal(); }
};

struct Counts {
  double shape = 2;
  int count = 0;

  void Move(int t, Noise& noise) {
    count = noise.Poisson(noise.Gamma(shape) / (1 + t));
    shape += count;
  }
  double Weigh(double y) const { return LogNormal(y - count, 1); }
  double Simulate(Noise& noise) const { return count + noise.Normal(); }
};

struct Branching {
  double shape = 80;
  double rate = 100;
  int alive = 10;

  void Move(int /*t*/, Noise& noise) {
    int born = noise.Poisson(2);
    for (int parent = 0; parent < alive; ++parent) {
      const int offspring = noise.Poisson(noise.Gamma(shape) / rate++);
      shape += offspring;
      born += offspring;
    }
    alive = born;
  }
  double Weigh(double y) const { return LogNormal(y - alive, 4); }
  double Simulate(Noise& noise) const { return alive + 2 * noise.Normal(); }
};

struct Tracking {
  struct Object {
    double mean = 0;
    double variance = 100;
  };
  std::vector<Object> objects;
  std::size_t source = 0;

  void Move(int /*t*/, Noise& noise) {
    std::erase_if(objects, [&](const Object& /*object*/) { return noise.Uniform() > 0.95; });
    for (Object& object : objects) object.variance += 0.25;
    objects.resize(objects.size() + noise.Poisson(0.2));
    source = static_cast<std::size_t>(noise.Uniform() * static_cast<double>(objects.size() + 1));
  }
  double Weigh(double y) {
    if (source == objects.size()) return LogNormal(y, 100);
    auto& [mean, variance] = objects[source];
    const double log_weight = LogNormal(y - mean, variance + 1);
    variance /= variance + 1;
    mean += variance * (y - mean);
    return log_weight;
  }
  double Simulate(Noise& noise) const {
    if (source == objects.size()) return 10 * noise.Normal();
    return objects[source].mean + std::sqrt(objects[source].variance + 1) * noise.Normal();
  }
};

/// Resamples systematically when the effective number of particles falls below half. Returns the log evidence.
template <typename Particle>
double Filter(const std::vector<double>& y) {
  Noise noise(2);
  std::vector<Particle> particles(kParticles);
  std::vector<Particle> copies(kParticles);
  std::vector<double> log_weights(kParticles);
  std::vector<double> weights(kParticles);
  double before = 0;
  double since = 0;
  for (int t = 0; t < kSteps; ++t) {
    for (int i = 0; i < kParticles; ++i) {
      particles[i].Move(t, noise);
      log_weights[i] += particles[i].Weigh(y[t]);
    }
    const double top = std::ranges::max(log_weights);
    std::ranges::transform(log_weights, weights.begin(), [&](double each) { return std::exp(each - top); });
    const double total = std::reduce(weights.begin(), weights.end());
    since = top + std::log(total / kParticles);
    if (2 * total * total > kParticles * std::transform_reduce(weights.begin(), weights.end(), weights.begin(), 0.0))
      continue;
    const double offset = noise.Uniform();
    double reached = weights[0];
    for (int i = 0, ancestor = 0; i < kParticles; ++i) {
      while (reached < (i + offset) * total / kParticles && ancestor + 1 < kParticles) reached += weights[++ancestor];
      copies[i] = particles[ancestor];
    }
    std::swap(particles, copies);
    std::ranges::fill(log_weights, 0);
    before += std::exchange(since, 0);
  }
  return before + since;
}

template <typename Particle>
void Compare(const std::string& name, modelc::Algorithm method) {
  using namespace modelc::csoft;
  Noise noise(1);
  Particle truth;
  std::vector<double> y(kSteps);
  for (int t = 0; t < kSteps; ++t) {
    truth.Move(t, noise);
    static_cast<void>(truth.Weigh(y[t] = truth.Simulate(noise)));
  }
  fmt::print("{{\"y\":[{}]}}\n", fmt::join(y, ","));  // For a peer.
  Program program(Translate(std::filesystem::path(MODELC_PARTICLE_WORKLOADS) / (name + ".cpp")),
                  {.algorithm = method, .samples = kParticles, .threads = 1});
  const Inputs inputs{{"y", Input(y)}};
  std::vector<Series> results;
  const double seconds = bench::Time(results, [&] { return program.Run(inputs); });
  const double mebibytes = bench::PeakMebibytes();
  double evidence = 0;
  const double plain_seconds = bench::Time(evidence, [&] { return Filter<Particle>(y); });
  fmt::print(
      R"({{"workload":"{}","run_s":{:.6f},"log_evidence":{:.3f},"error":{:.3f},"peak_mib":{:.1f},"plain_s":{:.6f},"plain_log_evidence":{:.3f}}})"
      "\n",
      name, seconds, program.Sampling()->log_evidence, program.Sampling()->log_evidence_error, mebibytes, plain_seconds,
      evidence);
}

}  // namespace

int main(int argc, char** argv) try {
  using modelc::Algorithm;
  const std::string name = argc == 2 ? argv[1] : "";
  if (name == "linear") {
    Compare<Linear>(name, Algorithm::kBootstrapFilter);
  } else if (name == "volatility") {
    Compare<Volatility>(name, Algorithm::kBootstrapFilter);
  } else if (name == "switching") {
    Compare<Switching>(name, Algorithm::kParticleFilter);
  } else if (name == "counts") {
    Compare<Counts>(name, Algorithm::kParticleFilter);
  } else if (name == "branching") {
    Compare<Branching>(name, Algorithm::kParticleFilter);
  } else if (name == "tracking") {
    Compare<Tracking>(name, Algorithm::kParticleFilter);
  } else {
    std::cerr << "usage: bench_particles linear|volatility|switching|counts|branching|tracking\n";
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
