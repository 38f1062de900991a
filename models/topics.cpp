// The topics of documents, and the words of each topic.
//
// modelc: names word
// modelc: unsaved-names document
// modelc: show share[document][] vocabulary[][word]
// modelc: algorithm vmp
// modelc: predict-algorithm ep

#include <modelc/models/topics.hpp>

using namespace modelc;
using namespace modelc::models;

/// A row for each use of a word, or with `count` for each word of a document.
void Model(const std::vector<int>& document, const std::vector<int>& word, const std::vector<int>& count = {},
           int topics = 10) {
  const std::vector<Vector> vocabulary = DrawTopics(topics, CountOf(word));
  const std::vector<Vector> share = ObserveWords(vocabulary, CountOf(word), document, word, count);
  infer(share);
  infer(vocabulary);
}

/// With the topics at their posterior means.
void Predict(const std::vector<Vector>& vocabulary_mean, const std::vector<int>& document, const std::vector<int>& word,
             const std::vector<int>& count = {}) {
  const std::vector<Vector> share = ObserveWords(vocabulary_mean, vocabulary_mean[0].Size(), document, word, count);
  infer(share);
}
