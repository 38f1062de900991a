#include <doctest/doctest.h>

#include <initializer_list>

#include "modelc/runtime/kernel/discrete_belief.hpp"
#include "modelc/runtime/kernel/gaussian_belief.hpp"

using namespace modelc::kernel;
using doctest::Approx;
using Message = GaussianMessage<double>;

TEST_CASE("A plain belief reports a cavity that cancellation has taken") {
  Status status;
  GaussianBelief<double> belief;
  GaussianBelief<double> site;
  belief.Absorb(Message::FromMoments(5, 1e20), status, 0);
  belief.Replace(site, Message::FromMoments(1, 1), status, 1);
  CHECK_FALSE(status.imprecise);
  belief.Without(site, status);
  CHECK(status.imprecise);
}

TEST_CASE("A careful belief gives that cavity back") {
  Status status;
  CarefulGaussianBelief belief;
  CarefulGaussianBelief::Site site;
  belief.Absorb(Message::FromMoments(5, 1e100), status, 0);
  for (const double variance : {1.0, 0.3, 0.0, 7.0}) {
    belief.Replace(site, Message::FromMoments(1, variance), status, 1);
    CHECK(MomentsOf(belief.Whole()).variance == Approx(variance));
    CHECK(MomentsOf(belief.Without(site)).mean == Approx(5));
    CHECK(MomentsOf(belief.Without(site)).variance == Approx(1e100));
  }
}

TEST_CASE("A careful belief counts point masses, and refuses two that differ") {
  Status status;
  CarefulGaussianBelief belief;
  CarefulGaussianBelief::Site pin;
  belief.Absorb(Message::FromMoments(1, 2), status, 0);
  belief.Replace(pin, Message::Point(3), status, 1);
  CHECK(MomentsOf(belief.Whole()).mean == 3);
  CHECK(MomentsOf(belief.Whole()).variance == 0);
  CHECK(MomentsOf(belief.Without(pin)).variance == Approx(2));
  belief.Absorb(Message::Point(3), status, 2);
  CHECK(status.impossible == Status::kNone);
  belief.Absorb(Message::Point(4), status, 3);
  CHECK(status.impossible == 3);
}

TEST_CASE_TEMPLATE("A boolean belief holds certainty", W, double, LogWeight) {
  Status status;
  BoolBelief<W> belief;
  BoolBelief<W> site;
  belief.Absorb({{W(1), W(3)}}, status, 0);
  belief.Replace(site, {{W(2), W(1)}}, status, 1);
  CHECK(Linear(belief.odds) == Approx(1.5));
  CHECK(Linear(Normalised(belief.Without(site))[1]) == Approx(0.75));
  belief.Replace(site, {{W(0), W(1)}}, status, 1);
  CHECK(Linear(Normalised(belief.Without(site))[1]) == 1);
  belief.Absorb({{W(1), W(0)}}, status, 2);
  CHECK(status.impossible == 2);
}

TEST_CASE_TEMPLATE("An integer belief divides past zeros", W, double, LogWeight) {
  Status status;
  IntBelief<8, W> belief;
  IntBelief<8, W> site;
  belief.Absorb({{W(1), W(2), W(5)}}, status, 0);
  belief.Replace(site, {{W(3), W(1), W(0)}}, status, 1);
  CHECK(Linear(Normalised(belief.Whole())[0]) == Approx(0.6));
  const auto cavity = Normalised(belief.Without(site));
  CHECK(Linear(cavity[1]) == Approx(2.0 / 3));
  CHECK(Linear(cavity[2]) == 0);
  belief.Absorb(Weights<8, W>::Point(2), status, 2);
  CHECK(status.impossible == 2);
}
