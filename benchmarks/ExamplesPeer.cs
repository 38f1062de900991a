// The models of example_workloads.cpp for Infer.NET. Compile it into one program with InferNetPeer.cs, with this class
// as the entry point. It has that file's command line and rules, and passes the other workloads on to it.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text.Json;
using Microsoft.ML.Probabilistic.Algorithms;
using Microsoft.ML.Probabilistic.Compiler;
using Microsoft.ML.Probabilistic.Distributions;
using Microsoft.ML.Probabilistic.Math;
using Microsoft.ML.Probabilistic.Models;
using Microsoft.ML.Probabilistic.Models.Attributes;
using Range = Microsoft.ML.Probabilistic.Models.Range;

class ExamplesPeer(double[][] table, bool inTurn)
{
    const int SweepLimit = 300;
    readonly InferenceEngine engine = new() { ShowProgress = false, ShowWarnings = false };
    readonly List<Variable> data = [];
    Variable asked;
    Func<object, IEnumerable<double>> meansOf = all => ((IList<Gaussian>)all).Select(each => each.GetMean());
    int fixedSweeps;

    T[] Pick<T>(Func<double[], T> cell) => [.. table.Select(cell)];
    Range Over(int column) => new((int)table.Max(row => row[column]) + 1);
    VariableArray<int> Indices(int column, Range range) => Data(Variable.Observed(Pick(row => (int)row[column]), range));
    T[][] ByFirst<T>(Func<double[], T> cell) => [.. table.GroupBy(row => row[0]).Select(g => g.Select(cell).ToArray())];
    Range Ragged(Range outer) => new(Data(Variable.Observed(ByFirst(row => 0).Select(g => g.Length).ToArray(), outer))[outer]);
    static Variable<double> Normal(Variable<double> mean, double variance) => Variable.GaussianFromMeanAndVariance(mean, variance);

    T Data<T>(T variable) where T : Variable
    {
        data.Add(variable);
        return variable;
    }

    Range Swept(Range range)
    {
        if (inTurn) range.AddAttribute(new Sequential());
        return range;
    }

    static VariableArray<T> Each<T>(Range range, Func<Variable<T>> draw)
    {
        var values = Variable.Array<T>(range);
        using (Variable.ForEach(range)) values[range] = draw();
        return values;
    }

    void Sums(double each, double whole)
    {
        Range row = Swept(Over(0)), place = Ragged(row);
        var weight = Each(Over(1), () => Normal(0, 1));
        var index = Data(Variable.Observed(ByFirst(r => (int)r[1]), row, place));
        var factor = Data(Variable.Observed(ByFirst(r => r[2]), row, place));
        using (Variable.ForEach(row))
        {
            var own = Variable.Subarray(weight, index[row]);
            var sum = Variable.Sum(Each(place, () => (each > 0 ? Normal(own[place], each) : own[place]) * factor[row][place]));
            Variable.ConstrainPositive(whole > 0 ? Normal(sum, whole) : sum);
        }
        asked = weight;
    }

    void Seasons()
    {
        Range year = Over(0), player = Over(1), game = Swept(Ragged(year));
        var winner = Data(Variable.Observed(ByFirst(r => (int)r[1]), year, game));
        var loser = Data(Variable.Observed(ByFirst(r => (int)r[2]), year, game));
        var skill = Variable.Array(Variable.Array<double>(player), year);
        using (var now = Variable.ForEach(year))
        {
            using (Variable.If(now.Index == 0)) skill[year][player] = Normal(0, 1).ForEach(player);
            using (Variable.If(now.Index > 0)) skill[year][player] = Normal(skill[now.Index - 1][player], 0.09);
            using (Variable.ForEach(game))
                Variable.ConstrainTrue(Normal(skill[year][winner[year][game]], 1) > Normal(skill[year][loser[year][game]], 1));
        }
        asked = skill;
        meansOf = all => ((IEnumerable<IList<Gaussian>>)all).SelectMany(row => row.Select(each => each.GetMean()));
    }

    void Track()
    {
        var move = new Matrix(new[,] { { 0.99, 0, 1, 0 }, { 0, 0.99, 0, 1 }, { 0, 0, 0.9, 0 }, { 0, 0, 0, 0.9 } });
        var look = new Matrix(new double[,] { { 1, 0, 0, 0 }, { 0, 1, 0, 0 } });
        Variable<Vector> Around(Variable<Vector> mean, int size, double precision) =>
            Variable.VectorGaussianFromMeanAndPrecision(mean, PositiveDefiniteMatrix.IdentityScaledBy(size, precision));
        var t = new Range(table.Length);
        VariableArray<Vector> state = Variable.Array<Vector>(t), place = Data(Variable.Observed(Pick(r => (Vector)Vector.FromArray(r)), t));
        using (var now = Variable.ForEach(t))
        {
            using (Variable.If(now.Index == 0)) state[t] = Around(Vector.Zero(4), 4, 1);
            using (Variable.If(now.Index > 0)) state[t] = Around(Variable.MatrixTimesVector(move, state[now.Index - 1]), 4, 10);
            place[t] = Around(Variable.MatrixTimesVector(look, state[t]), 2, 1);
        }
        AskVectors(state);
    }

    void AskVectors(Variable vectors)
    {
        asked = vectors;
        meansOf = all => ((IList<VectorGaussian>)all).SelectMany(each => each.GetMean());
    }

    void Quiz()
    {
        Range n = Swept(new(table.Length)), question = Over(1), choice = new(4);
        VariableArray<double> ability = Each(Over(0), () => Normal(0, 1)), difficulty = Each(question, () => Normal(0, 1));
        VariableArray<int> who = Indices(0, n), which = Indices(1, n), answer = Indices(2, n);
        var truth = Each(question, () => Variable.DiscreteUniform(choice));
        using (Variable.ForEach(n))
        {
            var knows = Normal(ability[who[n]] - difficulty[which[n]], 1) > 0;
            using (Variable.If(knows)) answer[n] = truth[which[n]];
            using (Variable.IfNot(knows)) answer[n] = Variable.DiscreteUniform(choice);
        }
        asked = ability;
    }

    void Clicks()
    {
        var n = Swept(new(table.Length));
        var appeal = Each(Over(0), () => Variable.Beta(2, 2));
        var shown = Indices(0, n);
        var clicked = Data(Variable.Observed(Pick(r => r[1] != 0), n));
        using (Variable.ForEach(n))
        {
            var looks = Variable.Bernoulli(0.8);
            using (Variable.If(looks))
            {
                var likes = Variable.Bernoulli(appeal[shown[n]]);
                using (Variable.If(likes)) clicked[n] = Variable.Bernoulli(0.95);
                using (Variable.IfNot(likes)) clicked[n] = Variable.Bernoulli(0.02);
            }
            using (Variable.IfNot(looks)) clicked[n] = Variable.Bernoulli(0.01);
        }
        asked = appeal;
        meansOf = all => ((IList<Beta>)all).Select(each => each.GetMean());
    }

    void Groups()
    {
        (engine.Algorithm, fixedSweeps) = (new GibbsSampling { BurnIn = 0, Thin = 1 }, 500);
        var n = new Range(table.Length);
        Variable<double> centre = Normal(0, 100), between = Variable.GammaFromShapeAndRate(2, 2), within = Variable.GammaFromShapeAndRate(2, 2);
        var level = Each(Over(0), () => Variable.GaussianFromMeanAndPrecision(centre, between));
        var of = Indices(0, n);
        Data(Each(n, () => Variable.GaussianFromMeanAndPrecision(level[of[n]], within))).ObservedValue = Pick(r => r[1]);
        asked = level;
    }

    void Skills()
    {
        Range n = Swept(new(table.Length));
        int kinds = Over(1).SizeAsInt;
        var skill = Each(new Range(Over(0).SizeAsInt * kinds), () => Variable.Bernoulli(0.5));
        Variable<bool> Has(int column) => skill[Data(Variable.Observed(Pick(r => (int)(r[0] * kinds + r[column])), n))[n]];
        Variable<bool> first = Has(1), second = Has(2);
        var correct = Data(Variable.Observed(Pick(r => r[3] != 0), n));
        using (Variable.ForEach(n))
        {
            var able = first & second;
            using (Variable.If(able)) correct[n] = Variable.Bernoulli(0.9);
            using (Variable.IfNot(able)) correct[n] = Variable.Bernoulli(0.2);
        }
        asked = skill;
        meansOf = all => ((IList<Bernoulli>)all).Select(each => each.GetProbTrue());
    }

    void Classes()
    {
        (engine.Algorithm, fixedSweeps) = (new VariationalMessagePassing(), 20);
        Range n = new(table.Length), k = Over(0);
        var weight = Each(k, () => Variable.VectorGaussianFromMeanAndPrecision(Vector.Zero(6), PositiveDefiniteMatrix.Identity(6)));
        var x = Data(Variable.Observed(Pick(r => (Vector)Vector.FromArray(r[1..])), n));
        Data(Each(n, () => Variable.Discrete(Variable.Softmax(Each(k, () => Variable.InnerProduct(weight[k], x[n])))))).ObservedValue = Pick(r => (int)r[0]);
        AskVectors(weight);
    }

    void Reviews()
    {
        var n = Swept(new(table.Length));
        VariableArray<double> quality = Each(Over(0), () => Normal(0, 1)), precision = Each(Over(1), () => Variable.GammaFromShapeAndRate(10, 10));
        VariableArray<int> of = Indices(0, n), by = Indices(1, n);
        Data(Each(n, () => Variable.GaussianFromMeanAndPrecision(quality[of[n]], precision[by[n]]))).ObservedValue = Pick(r => r[2]);
        asked = quality;
    }

    void Measure(string name, string meansFile)
    {
        var compiler = engine.Compiler;
        compiler.CompilerChoice = CompilerChoice.Roslyn;
        compiler.WriteSourceFiles = compiler.IncludeDebugInformation = compiler.FreeMemory = compiler.ReturnCopies = false;
        engine.OptimiseForVariables = [asked];
        var watch = Stopwatch.StartNew();
        var program = engine.GetCompiledInferenceAlgorithm(asked);
        double compileSeconds = watch.Elapsed.TotalSeconds;
        double[] Means() => [.. meansOf(program.Marginal(asked.NameInGeneratedCode))];
        static bool Within(double gap, double[] a, double[] b) => a.Zip(b).All(pair => Math.Abs(pair.First - pair.Second) < gap);

        // It is told the first sweep whose means are within 1e-4 of where they end.
        int sweeps = fixedSweeps;
        for (List<double[]> seen = []; sweeps == 0 && seen.Count < SweepLimit;)
        {
            if (seen.Count == 0) program.Execute(1); else program.Update(1);
            seen.Add(Means());
            if (seen.Count > 1 && Within(1e-7, seen[^2], seen[^1])) sweeps = 1 + seen.FindIndex(means => Within(1e-4, means, seen[^1]));
        }
        int converged = sweeps > 0 ? 1 : 0;
        if (sweeps == 0) sweeps = SweepLimit;
        double best = double.PositiveInfinity;
        for (int run = 0; run < 1 + 2 * converged; ++run)
        {
            watch.Restart();
            program.Reset();
            foreach (string input in data.Select(each => each.NameInGeneratedCode))
                program.SetObservedValue(input, program.GetObservedValue(input));
            program.Execute(sweeps);
            best = Math.Min(best, watch.Elapsed.TotalSeconds);
        }
        if (meansFile != null) File.WriteAllLines(meansFile, Means().Select(mean => $"{mean:R}"));
        long peak = Process.GetCurrentProcess().PeakWorkingSet64 / (1024 * 1024);
        Console.WriteLine(JsonSerializer.Serialize(
            new { workload = name, compile_s = compileSeconds, run_s = best, sweeps, converged, peak_mib = peak, first_mean = Means()[0] }));
    }

    static void Main(string[] words)
    {
        Dictionary<string, Action<ExamplesPeer>> models = new()
        {
            ["teams"] = p => p.Sums(1, 0), ["sparse"] = p => p.Sums(0, 1), ["seasons"] = p => p.Seasons(),
            ["track"] = p => p.Track(), ["quiz"] = p => p.Quiz(), ["clicks"] = p => p.Clicks(), ["groups"] = p => p.Groups(),
            ["skills"] = p => p.Skills(), ["classes"] = p => p.Classes(), ["reviews"] = p => p.Reviews(),
        };
        if (!models.TryGetValue(words[1], out var state))
        {
            typeof(Peer).GetMethod("Main", BindingFlags.Static | BindingFlags.NonPublic).Invoke(null, [words]);
            return;
        }
        var lines = File.ReadAllLines($"{words[0]}/{words[1]}.csv")[1..];
        var peer = new ExamplesPeer([.. lines.Select(line => Array.ConvertAll(line.Split(','), double.Parse))], words.Contains("sequential"));
        state(peer);
        peer.Measure(words[1], Array.Find(words, word => word.StartsWith("means="))?["means=".Length..]);
    }
}
