// Each line says which kernel to run, on how much data and from what seed.
static class Program
{
    static long Checksum(int[] data)
    {
        // filler
        long total = 0;
        foreach (var value in data) total = total * 31 + value;
        return total;
    }

    static long Distinct(int[] data)
    {
        // filler
        var seen = new HashSet<int>();
        foreach (var value in data) seen.Add(value % 1000);
        return seen.Count + seen.Max();
    }

    static long Median(int[] data)
    {
        // filler
        var copy = (int[])data.Clone();
        Array.Sort(copy);
        return copy[copy.Length / 2];
    }

    static void Main()
    {
        Func<int[], long>[] kernels = [Checksum, Distinct, Median];
        while (Console.ReadLine() is { } line)
        {
            var fields = Array.ConvertAll(line.Split(' '), int.Parse);
            var (random, data, answer) = (new Random(fields[2]), new int[fields[1]], 0L);
            for (var i = 0; i < data.Length; i++) data[i] = random.Next();
            for (var round = 0; round < 222; round++) answer = kernels[fields[0]](data);
            Console.WriteLine(answer);
        }
    }
}
