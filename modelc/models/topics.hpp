#pragma once

// Latent Dirichlet allocation.

#include <modelc/models/common.hpp>

namespace modelc::models {

/// Each topic's distribution over the words.
inline std::vector<Vector> DrawTopics(int topics, int words) {
  std::vector<Vector> vocabulary(topics);
  for (Vector& each : vocabulary) each = random(Dirichlet::Symmetric(words, 0.1));
  return vocabulary;
}

/// Returns each document's shares of the topics. A word from `words` up says nothing. With no `count`, each row is one.
inline std::vector<Vector> ObserveWords(const std::vector<Vector>& vocabulary, int words,
                                        const std::vector<int>& document, const std::vector<int>& word,
                                        const std::vector<int>& count) {
  std::vector<Vector> share(CountOf(document));
  for (Vector& each : share) each = random(Dirichlet::Symmetric(static_cast<int>(vocabulary.size()), 0.5));
  const auto observe_row = [&](std::size_t n) {
    observe(Discrete(vocabulary[random(Discrete(share[document[n]]))]), word[n]);
  };
  for (std::size_t n = 0; n < word.size(); ++n) {
    if (word[n] >= words) continue;
    if (count.empty()) {
      observe_row(n);
    } else {
      if (count[n] < 0) throw std::invalid_argument("a count cannot be negative");
      for (int copy = 0; copy < count[n]; ++copy) observe_row(n);
    }
  }
  return share;
}

}  // namespace modelc::models
