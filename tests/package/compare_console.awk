# usage: awk -f compare_console.awk SHOWN PRINTED
# Whether a command has printed what a page shows, where "..." stands for any lines.
#
# Numbers may differ by what sampling or a better approximation could change: a mean by 0.05 standard deviations, a
# variance by 15%, the further columns of their table by 5% and 0.01, and others by 1%. Counts of sweeps and samples,
# and Monte Carlo errors, may have any value.

function is_number(word) { return word ~ /^-?[0-9.]+(e[-+][0-9]+)?[,%]?$/ }
function abs(x) { return x < 0 ? -x : x }

# Returns the number of words, and sets `first_number` to the position of the mean, or to 0 outside such a table.
function words_of(file, row, words,   labels) {
  first_number = mean_at[file, row] ? split(substr(text[file, row], 1, mean_at[file, row] - 1), labels) + 1 : 0
  return split(text[file, row], words)
}

function alike(shown_row, printed_row,   x, y, count, mean, i, slack) {
  count = words_of(1, shown_row, x)
  mean = first_number
  if (words_of(2, printed_row, y) != count) return 0
  if (!is_number(x[mean]) || !is_number(x[mean + 1])) mean = 0
  for (i = 1; i <= count; ++i) {
    if (x[i] "" == y[i] "") continue
    if (!is_number(x[i]) || !is_number(y[i]) || i < mean) return 0
    if (x[1] == "answer:" || (x[i - 2] == "error" && x[i - 1] == "of")) continue
    slack = 0.01 * abs(x[i] + 0)
    if (mean) slack = i == mean ? sqrt(1e-9 + 0.05 ^ 2 * x[i + 1]) : i == mean + 1 ? 1e-6 + 0.15 * x[i] : 0.01 + 5 * slack
    if (abs(x[i] - y[i]) > slack) return 0
  }
  return 1
}

FNR == 1 { column = 0 }
/^name .* mean +variance|^name +mean +variance/ { column = index($0, " mean ") + 1 }
{
  file = FILENAME == ARGV[1] ? 1 : 2
  text[file, FNR] = $0
  mean_at[file, FNR] = column
  rows[file] = FNR
}

END {
  at = 1
  for (row = 1; row <= rows[1]; ++row) {
    if (text[1, row] == "...") { skips = 1; continue }
    while (skips && at <= rows[2] && !alike(row, at)) ++at
    if (at > rows[2] || !alike(row, at++)) exit 1
    skips = 0
  }
  exit !skips && at <= rows[2]
}
