// The true class of each item, from the labels of workers who make mistakes.
//
// modelc: names worker
// modelc: names label
// modelc: unsaved-names item
// modelc: show truth[item][label] confusion[worker][label][label]

#include <modelc/models/crowd.hpp>

using namespace modelc;
using namespace modelc::models;

void Model(const std::vector<int>& worker, const std::vector<int>& item, const std::vector<int>& label) {
  const int classes = CountOf(label);
  const Vector prevalence = random(Dirichlet::Uniform(classes));
  const Confusion confusion = Confusions(CountOf(worker), classes);
  const std::vector<int> truth = ObserveLabels(confusion, prevalence, classes, worker, item, label);
  infer(truth);
  infer(confusion);
  infer(prevalence);
}

/// The classes of further items.
void Predict(const Confusion& confusion_counts, const Vector& prevalence_counts, const std::vector<int>& worker,
             const std::vector<int>& item, const std::vector<int>& label) {
  const int classes = prevalence_counts.Size();
  const Vector prevalence = random(Dirichlet(prevalence_counts));
  const Confusion confusion = Confusions(CountOf(worker), classes, confusion_counts);
  const std::vector<int> truth = ObserveLabels(confusion, prevalence, classes, worker, item, label);
  infer(truth);
}
