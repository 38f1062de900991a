# usage: awk -v model=NAME -v rows=COUNT -f ready_inputs.awk
# Simulates a table for a ready model. Players, items and documents grow in number with the rows.

function normal() { return sqrt(-2 * log(1 - rand())) * cos(6.283185307 * rand()) }
function below(end) { return int(rand() * end) }
# A standard normal that is drawn once for each name.
function hidden(name) { return name in drawn ? drawn[name] : drawn[name] = normal() }
function succeeds(log_odds) { return rand() < 1 / (1 + exp(-log_odds)) }
function one_for(each) { return 4 + int(rows / each) }

function game(players, first, second) {
  first = below(players)
  second = (first + 1 + below(players - 1)) % players
  return hidden(first) - hidden(second) > sqrt(2) * normal() ? "p" first ",p" second : "p" second ",p" first
}

# Five columns. It leaves their weighted sum in `score`.
function features(text, j, x) {
  for (score = j = 0; j < 5; ++j) {
    text = text (x = normal()) ","
    score += hidden(j) * x
  }
  return text
}

function row(i, a, b, j, sum) {
  if (model == "ratings") return game(one_for(40))
  if (model == "ratings_through_time") return game(one_for(100)) "," int(10 * i / rows)
  if (model == "crowd") return "w" below(one_for(100)) ",i" (a = int(i / 5)) ",c" (rand() < 0.7 ? a % 3 : below(3))
  if (model == "item_response") return "p" (a = int(i / 20)) ",q" (b = below(40)) "," succeeds(hidden(a) - hidden("q" b))
  if (model == "ab_test") return "v" (a = below(4)) "," succeeds(0.1 * a - 2)
  if (model == "linear_regression") return features() (score + normal())
  if (model == "logistic_regression") return features() succeeds(score)
  if (model == "mixture") return (normal() + 4 * (i % 2)) "," normal()
  if (model == "topics") return "d" (a = int(i / 50)) ",w" (100 * (rand() < 0.8 ? a % 5 : below(5)) + int(100 * rand() ^ 2))
  if (model == "smoothing") return (level += 0.3 * normal()) + normal()
  a = below(one_for(40))
  b = below(one_for(100))
  for (j = 0; j < 3; ++j) sum += hidden("u" a "," j) * hidden("i" b "," j)
  return "u" a ",i" b "," (sum + normal())
}

BEGIN {
  srand(1)
  header["ratings"] = "first,second"
  header["ratings_through_time"] = "first,second,period"
  header["crowd"] = "worker,item,label"
  header["item_response"] = "person,item,correct"
  header["ab_test"] = "variant,successes"
  header["linear_regression"] = header["logistic_regression"] = "x1,x2,x3,x4,x5,y"
  header["mixture"] = "x1,x2"
  header["topics"] = "document,word"
  header["recommender"] = "user,item,rating"
  header["smoothing"] = "y"
  print header[model]
  for (i = 0; i < rows; ++i) print row(i)
}
