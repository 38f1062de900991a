// Models live as long as their handles, and no recursion is as deep as a model is long.

#include <doctest/doctest.h>
#include <malloc.h>
#include <pthread.h>

#include <cstddef>
#include <functional>
#include <future>
#include <modelc/modelc.hpp>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

/// The bytes that the program holds from the allocator.
std::size_t BytesInUse() {
  const auto info = mallinfo2();
  return info.uordblks + info.hblkhd;
}

/// Runs `task` on a thread whose stack is far too small for one frame for each statement of a long model.
void RunOnSmallStack(const std::function<void()>& task) {
  std::packaged_task<void()> work(task);
  std::future<void> done = work.get_future();
  const auto run = [](void* argument) -> void* {
    (*static_cast<std::packaged_task<void()>*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{512} << 10);
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, run, &work) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  done.get();
}

TEST_CASE("One handle keeps its whole model alive") {
  const Variable<double> mean = [] {
    const Range n(2);
    const Variable<double> inner = draw::Gaussian(0, 1);
    const auto reading = Observed(std::vector{1.0, 2.0}, n);
    ForEach(n, [&] { draw::Gaussian(inner, 1).Observe(reading[n]); });
    return inner;
  }();
  CheckGaussian(InferenceEngine().Infer<Gaussian>(mean), 1, 1.0 / 3);
}

TEST_CASE("Models and their data are freed while the engine and shared data live on") {
  constexpr int kSize = 100'000;
  const Range n(kSize);
  const Variable<double> noise = Observed(1.0);
  InferenceEngine engine;
  const auto use_one_model = [&] {
    const VariableArray<double> x(n), y(n);
    ForEach(n, [&] {
      If(n == 0, [&] { x[n] = draw::Gaussian(0, 1); }).Else([&] { x[n] = draw::Gaussian(0 * x[n - 1], 1); });
      y[n] = draw::Gaussian(x[n], noise);
    });
    y.Observe(std::vector(kSize, 3.0));
    CheckGaussian(engine.Infer<Gaussian>(x[7]), 1.5, 0.5);
  };
  for (int i = 0; i < 3; ++i) use_one_model();
  const std::size_t before = BytesInUse();
  for (int i = 0; i < 20; ++i) use_one_model();
  CHECK(BytesInUse() < before + 2 * kSize * sizeof(double));
  CHECK(engine.Report().programs == 1);
}

TEST_CASE("A service that builds and drops 100,000 models does not grow") {
  InferenceEngine engine;
  double worst = 0;
  const auto serve = [&](int requests) {
    for (int request = 0; request < requests; ++request) {
      const auto mean = draw::Gaussian(0, 1).Named("mean");
      draw::Gaussian(mean, 1).Observe(request);
      worst = std::max(worst, std::abs(engine.Infer<Gaussian>(mean).Mean() - request / 2.0));
    }
  };
  serve(10);
  const std::size_t before = BytesInUse();
  serve(100'000);
  CHECK(BytesInUse() < before + 100'000);
  CHECK(worst < 1e-9);
  CHECK(engine.Report().programs == 1);
}

TEST_CASE("A chain of 100,000 statements is stated and freed on a small stack") {
  RunOnSmallStack([] {
    const std::size_t before = BytesInUse();
    {
      Variable<double> x = draw::Gaussian(0, 1);
      for (int i = 0; i < 100'000; ++i) x = draw::Gaussian(x + 1, 1);
    }
    CHECK(BytesInUse() < before + 100'000);
  });
}

TEST_CASE("A chain of 100,000 operations on data is stated and freed on a small stack") {
  RunOnSmallStack([] {
    const std::size_t before = BytesInUse();
    {
      const Variable<double> step = Observed(1.0);
      Variable<double> total = step;
      for (int i = 0; i < 100'000; ++i) total = total + step;
    }
    CHECK(BytesInUse() < before + 100'000);
  });
}

TEST_CASE("A chain of 300 statements is compiled on a small stack and is exact") {
  RunOnSmallStack([] {
    const Variable<double> first = draw::Gaussian(0, 1);
    Variable<double> x = first;
    for (int i = 0; i < 299; ++i) x = draw::Gaussian(x, 1);
    x.Observe(600.0);
    InferenceEngine engine;
    CheckGaussian(engine.Infer<Gaussian>(first), 2, 1 - 1.0 / 300);
    CheckOneExactSweep(engine);
  });
}

TEST_CASE("A mean that is a sum of 2,000 known terms is compiled on a small stack") {
  RunOnSmallStack([] {
    const Variable<double> step = Observed(0.5);
    Variable<double> total = step;
    for (int i = 1; i < 2000; ++i) total = total + step;
    CheckGaussian(InferenceEngine().Infer<Gaussian>(draw::Gaussian(total, 1)), 1000, 1);
  });
}

TEST_CASE("Threads state and run their own models at once") {
  const auto mean_of = [](int count) {
    const Range n(count);
    const Variable<double> mean = draw::Gaussian(0, 1);
    ForEach(n, [&] { draw::Gaussian(mean, 1).Observe(1.0); });
    return InferenceEngine().Infer<Gaussian>(mean);
  };
  auto answers = Tabulate(4, [&](int count) { return std::async(std::launch::async, mean_of, count); });
  for (int count = 0; count < 4; ++count) CheckGaussian(answers[count].get(), count / (count + 1.0), 1 / (count + 1.0));
}

}  // namespace
}  // namespace modelc::test
